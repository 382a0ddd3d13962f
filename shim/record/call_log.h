/* The log of every call: a ring in the trace that keeps the last GPUSHIM_CALLS of them. */
#pragma once

#include "base/base.h"

/* The time, for call_log_end(); or 0 if there is no log. */
uint64_t call_log_begin(void);

/* `subject` may be NULL. */
void call_log_end(uint64_t start_ns, const char *name, const char *subject, int32_t status);
