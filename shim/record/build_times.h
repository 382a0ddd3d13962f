/* Where the time goes for each OpenCL program: in its builds, in folds, and in other repairs. */
#pragma once

#include "stack/origin.h"

/* The record for some code that is built here with these options. `options` may be NULL. */
struct trace_build_times *build_times_of(struct origin *origin, uint64_t code_hash,
                                         const char *options);

/* All the others take NULL for the record. */
void build_times_add_build(struct trace_build_times *times, uint64_t duration_ns);
/* The first kernel names the program. One that is slow to make counts towards its build. */
void build_times_add_kernel(struct trace_build_times *times, const char *name,
                            uint64_t duration_ns);
/* `fold_ns` is the part of the duration that the fold tool took. */
void build_times_add_repair(struct trace_build_times *times, uint64_t duration_ns,
                            uint64_t fold_ns);

void build_times_note_cached(struct trace_build_times *times);
void build_times_note_uncached(struct trace_build_times *times, const char *reason);
void build_times_note_cache_would_serve(struct trace_build_times *times, bool would_serve);
