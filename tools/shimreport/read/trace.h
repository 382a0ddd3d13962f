/* A trace file, checked so that its records can be read without further care. */
#pragma once

#include "shimreport/model.h"

struct trace {
    const char *path;
    struct trace_header header;
    const char *bytes;
    size_t end;         /* of the sound records */
    GHashTable *starts; /* the offset of each */
    bool is_live;
    bool is_damaged;
};

/* These return NULL, or a line that says why there is no trace in it. */
const char *trace_open(struct pool *pool, const char *path, struct trace *trace);
/* `bytes` must be aligned for 64-bit reads, and last as long as the pool. */
const char *trace_parse(struct pool *pool, const char *bytes, size_t size, struct trace *trace);

/* NULL unless `ref` names a record of that type. */
const void *trace_record(const struct trace *trace, trace_ref ref, enum trace_type type);
/* The record of a type that follows `after`, or the first if that is NULL. */
const void *trace_following(const struct trace *trace, enum trace_type type, const void *after);
/* The bytes of a text record, which may not be UTF-8; or NULL. */
const char *trace_string(const struct trace *trace, trace_ref ref);
/* What follows the first NUL of a text record, or NULL. */
const char *trace_second_string(const struct trace *trace, trace_ref ref);
