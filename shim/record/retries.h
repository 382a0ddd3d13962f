/* Failures that the program got over, by making the same sort of call again with success. */
#pragma once

#include "formats/trace.h"

#include <stdbool.h>

struct allocation_request {
    uintptr_t result; /* where the allocation was to be put; only ever compared */
    uint64_t bytes;
};

void retries_note_failure(const struct trace_failure *failure);
/* For every call that succeeds. It costs one test unless the thread has a failure to get over. */
void retries_note_success(const struct trace_call *call);
/* Comes before either, for a build. `source` is NULL if there is none, as for a binary. */
void retries_note_source(const char *source);
/* Comes before either, for CUDA's and HIP's allocations. `result` is where it is to be put. */
void retries_note_request(const void *result, uint64_t bytes);
/* Frees the calling thread's notes. */
void retries_end_thread(void);
