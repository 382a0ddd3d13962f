/* Totals of what the program has done, and of the workarounds that it needed. */
#pragma once

#include "stack/origin.h"

/* Returns true the first time. */
bool counter_add(enum trace_counter_kind kind, uint64_t amount);
/* `record` is the caller's shortcut for this name, and starts out NULL. */
void counter_add_launch(struct trace_kernel **record, const char *name);
/* The same if the shortcut is set; false if not. It leaves errno alone. */
bool counter_add_known_launch(struct trace_kernel **record);
/* `source_hash` is 0 if the source is not known. */
void counter_add_build(struct origin *origin, uint64_t source_hash, const char *options,
                       bool has_failed);
