/* Numbers and sizes, as a reader wants them. The strings belong to the pool. */
#pragma once

#include "shimreport/model.h"
#include "shimreport/places.h"

const char *format_bytes(struct pool *pool, uint64_t bytes);
const char *format_duration(struct pool *pool, double seconds);
/* "1 event", "1,000 events" */
const char *format_count(struct pool *pool, uint64_t count, const char *one, const char *many);
const char *format_number(struct pool *pool, uint64_t number);
/* "3 buffers (1.5 MiB)" */
const char *format_objects(struct pool *pool, enum trace_kind kind, uint64_t count, uint64_t bytes);
/* What a site still holds: objects, or references to objects that count elsewhere. */
const char *format_held(struct pool *pool, const struct site *site);
/* "16x16", or "any size" for zeros. */
const char *format_sizes(struct pool *pool, const uint64_t sizes[3]);
/* "CL_INVALID_VALUE (-30)" */
const char *format_code(struct pool *pool, const struct error *error);
/* "exited with status 1" or "died by SIGSEGV", as the rest of a sentence about the process. */
const char *format_ending(struct pool *pool, const struct process *process);
/* Sentences with the kernel's count of a process's GPU memory beside ours, or NULL. */
const char *format_kernel_memory(struct pool *pool, const struct process *process);
/* A sentence that suggests the build cache, or NULL if that would not pay. */
const char *format_cache_advice(const struct report *report);
/* "GPUSHIM_SPILL=1G", or "the rule [name] at board.rules:3 (finish = yes)" */
const char *format_influence(struct pool *pool, const struct influence *influence);
