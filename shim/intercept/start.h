/* The shim's start in a process. Until the first GPU call it does nothing at all. */
#pragma once

/* Reads the settings and the rules and opens the trace, the first time that it is called. */
void start_once(void);
