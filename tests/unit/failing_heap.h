/* Makes malloc() and calloc() fail on demand. The unit tests are linked with --wrap for both. */
#pragma once

/* The next `successes` allocations work, and all after them fail. */
void heap_fail_after(long successes);
void heap_recover(void);
