/* The GPU call that each thread is inside, so that a trace says where a process died or hangs. */
#pragma once

#include "stack/origin.h"

/* These two enclose a call of the program's. After the second, it stays as the thread's last. */
void in_flight_begin(struct origin *origin);
void in_flight_end(void);
/* The calling thread's record if it is inside a call, or else 0. Safe in a signal handler. */
trace_ref in_flight_record(void);
/* These enclose a callback. The call is in flight again unless the callback made one of its own. */
uint64_t in_flight_pause(void);
void in_flight_resume(uint64_t paused);
