/* Totals of what the program has done, and of the workarounds that it needed. */
#pragma once

#include "stack/origin.h"

/* Returns true the first time. */
bool counter_add(enum trace_counter_kind kind, uint64_t amount);
/* `record` starts out NULL, and is set to the kernel's record in the trace. */
void counter_add_launch(struct trace_kernel **record, const char *name);
/* `source_hash` is 0 if the source is not known. */
void counter_add_build(struct origin *origin, uint64_t source_hash, const char *options,
                       bool has_failed);
