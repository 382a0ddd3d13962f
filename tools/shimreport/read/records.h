/* What the readers of each type of record share. Only reader.c and those readers include this. */
#pragma once

#include "shimreport/read/reader.h"
#include "shimreport/read/stacks.h"

struct reader {
    struct report *report;
    struct stacks *stacks;
    GHashTable *entries; /* of every list, by what identifies them */

    const struct trace *trace;
    struct process *process;
    GHashTable *sites;  /* by ref */
    GHashTable *errors; /* by ref */
};

/* The entry of a list that has this key, after adding a copy of `model` if there is none. */
void *reader_merge(struct reader *reader, GPtrArray *list, const char *key, const void *model,
                   size_t size);

/* Pooled strings and stacks are unique, so a key may name them by address. */
#define MERGE(reader, list, model, format, ...)                                       \
    (__typeof__(&(model)))reader_merge(                                               \
        reader, (reader)->report->list,                                               \
        pool_printf((reader)->report->pool, #list " " format, __VA_ARGS__), &(model), \
        sizeof(model))

/* NULL if there is no such text. */
const char *reader_text(const struct reader *reader, trace_ref ref);
/* Demangled, and "?" if there is no such text. */
const char *reader_name(const struct reader *reader, trace_ref ref);

#define FIELD(reader, array) pool_printf((reader)->report->pool, "%.*s", (int)sizeof(array), array)

static inline double seconds_between(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? (double)(to_ns - from_ns) / 1e9 : 0;
}

/* A process that is killed between two updates can leave a counter just below zero. */
static inline uint64_t counter(uint64_t value)
{
    return value > INT64_MAX ? 0 : value;
}

/* site_records.c */
void read_site(struct reader *reader, const void *raw);
void read_unfreed(struct reader *reader, const void *raw);
void read_containment(struct reader *reader, const void *raw);
void read_contained(struct reader *reader, const void *raw);
void read_history(struct reader *reader, const void *raw);
void read_misuse(struct reader *reader, const void *raw);

/* failure_records.c */
void read_failure(struct reader *reader, const void *raw);
void read_retry(struct reader *reader, const void *raw);
void read_diagnosis(struct reader *reader, const void *raw);
void read_oversize(struct reader *reader, const void *raw);
void read_suspect(struct reader *reader, const void *raw);
void read_unfollowed(struct reader *reader, const void *raw);

/* kernel_records.c */
void read_build(struct reader *reader, const void *raw);
void read_build_times(struct reader *reader, const void *raw);
void read_device(struct reader *reader, const void *raw);
void read_kernel(struct reader *reader, const void *raw);
void read_repair(struct reader *reader, const void *raw);
void read_code(struct reader *reader, const void *raw);
