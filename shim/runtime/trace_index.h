/*
 * Finds a record of the trace by its identity, which is its first `identity_size` bytes. Finding
 * takes no lock, and the rest needs LOCK_TRACE.
 */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

/* NULL if there is none. */
struct trace_record *trace_index_find(const struct trace_record *model, size_t identity_size);
/* Must come before each trace_index_add(). False when out of memory. */
bool trace_index_make_room(void);
void trace_index_add(struct trace_record *record, size_t identity_size);
/* For a forked child, which has no other thread. */
void trace_index_clear(void);
