/* How the process ends, as far as it can tell itself. shimreport run adds what a parent knows. */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

/* Makes room for it in the trace. True the first time in each process. */
bool ending_prepare(void);
/* `thread` is from in_flight_record(). Safe in a signal handler, and in a child of vfork(). */
void ending_note(enum trace_ending_kind kind, int status, trace_ref thread);
