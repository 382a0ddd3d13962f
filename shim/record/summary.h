/* What the shim prints about the trace as a whole. */
#pragma once

/* The few lines at exit. */
void summary_print(void);
/* The sites that hold the most memory now. */
void summary_print_holders(void);
