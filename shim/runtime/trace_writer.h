/*
 * Adds records to the trace. Records are interned: one exists for each distinct identity, and its
 * counters are updated in place. Without a file the same records are kept in memory.
 */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

#define TRACE_HEAD(type, struct_name) .head = {(type), sizeof(struct struct_name), 0}

/* The header. The first use in a process, or in a forked child, creates the trace. */
struct trace_header *trace_header(void);
bool trace_is_started(void);
/* The monotonic clock as of the scheduler's last tick, which is cheap to read. */
uint64_t coarse_clock_ns(void);
/* Nanoseconds since the trace was created, at the resolution of the scheduler's tick. */
uint64_t trace_now(void);
/* The same for a reading of clock_ns(). */
uint64_t trace_time_of(uint64_t reading_ns);

/*
 * Returns the record whose first `identity_size` bytes equal those of `model`, after adding a copy
 * of `model` if there is none. Finding one takes no lock. It never fails: when out of memory it
 * returns a scratch record whose type and ref are 0. `added` may be NULL.
 *
 * Past its type's limit (trace_limits.c) the record is a merged one, with less of the identity. If
 * the type cannot be merged it is the scratch record, and the trace is marked as incomplete.
 *
 * In a forked child, records that the parent obtained also read as type 0.
 */
void *trace_intern(const struct trace_record *model, size_t identity_size, bool *added);
/* The same without adding; NULL if there is none. */
void *trace_find(const struct trace_record *model, size_t identity_size);

/*
 * Interns a string, cut to TRACE_MAX_TEXT. NULL gives 0. It counts against the limit of `owner`,
 * the type of record that it is for, and past that limit it is TRACE_MERGED_TEXT. So one endless
 * supply of texts does not crowd out the others. `added` may be NULL.
 */
trace_ref trace_text_of(enum trace_type owner, const char *text);
trace_ref trace_bytes_of(enum trace_type owner, const char *bytes, size_t length, bool *added);
/* The same for texts of which there are few, such as the names of functions and devices. */
trace_ref trace_text(const char *text);
trace_ref trace_bytes(const char *bytes, size_t length);
/* Whether this is the first time, lately, that the process asks about this line for stderr. */
bool trace_is_first(const char *text);

/* The record that a ref names, or NULL for 0. */
void *trace_at(trace_ref ref);
const char *trace_text_at(trace_ref ref);
/* The record of a type that follows `after`, or the first if that is NULL. NULL at the end. */
void *trace_next(enum trace_type type, const void *after);
