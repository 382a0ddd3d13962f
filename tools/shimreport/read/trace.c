#include "shimreport/read/trace.h"

#include "base/base.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A later release may add fields at the end of a record, and types that we skip. */
static size_t least_size(unsigned type)
{
    static const size_t sizes[] = {
        [TRACE_TEXT] = sizeof(struct trace_text) + 8,
        [TRACE_MODULE] = sizeof(struct trace_module),
        [TRACE_SITE] = sizeof(struct trace_site),
        [TRACE_UNFREED] = sizeof(struct trace_unfreed),
        [TRACE_FAILURE] = sizeof(struct trace_failure),
        [TRACE_MISUSE] = sizeof(struct trace_misuse),
        [TRACE_BUILD] = sizeof(struct trace_build),
        [TRACE_BUILD_TIMES] = sizeof(struct trace_build_times),
        [TRACE_CONTAINMENT] = sizeof(struct trace_containment),
        [TRACE_CONTAINED] = sizeof(struct trace_contained),
        [TRACE_DEVICE] = sizeof(struct trace_device),
        [TRACE_KERNEL] = sizeof(struct trace_kernel),
        [TRACE_REPAIR] = sizeof(struct trace_repair),
        [TRACE_TIMELINE] = sizeof(struct trace_timeline),
        [TRACE_COUNTER] = sizeof(struct trace_counter),
        [TRACE_CALL_LOG] = sizeof(struct trace_call_log),
        [TRACE_DIAGNOSIS] = sizeof(struct trace_diagnosis),
        [TRACE_OVERSIZE] = sizeof(struct trace_oversize),
        [TRACE_SUSPECT] = sizeof(struct trace_suspect),
        [TRACE_LIMIT] = sizeof(struct trace_limit),
        [TRACE_CLOCKS] = sizeof(struct trace_clocks),
        [TRACE_HISTORY] = sizeof(struct trace_history),
        [TRACE_CODE] = sizeof(struct trace_code),
        [TRACE_CHECKSUM] = sizeof(struct trace_checksum),
        [TRACE_THREAD] = sizeof(struct trace_thread),
        [TRACE_ENDING] = sizeof(struct trace_ending),
        [TRACE_ANSWER] = sizeof(struct trace_answer),
        [TRACE_INFLUENCE] = sizeof(struct trace_influence),
        [TRACE_RETRY] = sizeof(struct trace_retry),
    };
    return MAX(type < COUNT_OF(sizes) ? sizes[type] : 0, sizeof(struct trace_record));
}

static bool is_sound(const char *bytes, size_t at, size_t end)
{
    const struct trace_record *record = (const void *)(bytes + at);
    return end - at >= sizeof *record && record->ref == at && record->size % 8 == 0 &&
           record->size >= least_size(record->type) && record->size <= end - at &&
           (record->type != TRACE_TEXT || bytes[at + record->size - 1] == '\0');
}

const char *trace_parse(struct pool *pool, const char *bytes, size_t size, struct trace *trace)
{
    struct trace_header *header = &trace->header;
    if (size == 0)
        return "the file is empty";
    if (memcmp(bytes, TRACE_MAGIC, MIN(size, sizeof header->magic)) != 0)
        return "not a gpushim trace";
    if (size < sizeof *header)
        return "the trace is cut off inside its header";
    memcpy(header, bytes, sizeof *header);
    if (header->version > TRACE_VERSION)
        return pool_printf(
            pool, "the trace has format %u, and this shimreport reads up to %d; use a newer one",
            header->version, TRACE_VERSION);
    if (header->version == 0 || header->first < sizeof *header || header->first % 8 != 0)
        return "the trace's header is damaged";

    trace->bytes = bytes;
    trace->starts =
        pool_keep(pool, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    trace->end = MIN(header->end, size);
    trace->is_damaged = header->end > size || header->end < header->first;
    /* Each record holds its own offset, so the next sound one can be found after any damage. */
    for (size_t at = header->first; at < trace->end;) {
        bool is_record = is_sound(bytes, at, trace->end);
        if (is_record)
            g_hash_table_add(trace->starts, GSIZE_TO_POINTER(at));
        trace->is_damaged |= !is_record;
        at += is_record ? ((const struct trace_record *)(bytes + at))->size : 8;
    }
    return NULL;
}

static size_t read_up_to(int descriptor, char *bytes, size_t size)
{
    size_t got = 0;
    for (ssize_t step;
         got < size && (step = pread(descriptor, bytes + got, size - got, (off_t)got)) > 0;)
        got += (size_t)step;
    return got;
}

static const char *read_open_file(struct pool *pool, int descriptor, struct trace *trace)
{
    /* The header comes first: whatever a live process has published by then is in the file. */
    struct trace_header header = {0};
    size_t header_size = read_up_to(descriptor, (char *)&header, sizeof header);
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return "not a regular file";
    bool is_trace = memcmp(header.magic, TRACE_MAGIC, sizeof header.magic) == 0;
    size_t size = is_trace ? MIN((uint64_t)status.st_size, header.end) : 0;
    size = MAX(size, header_size);
    char *bytes = pool_keep(pool, g_try_malloc(size + 1), g_free);
    if (!bytes)
        return "there is not enough memory to read it";
    size = read_up_to(descriptor, bytes, size);
    memcpy(bytes, &header, header_size);
    trace->is_live = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    const char *problem = trace_parse(pool, bytes, size, trace);
    /* A file ends with a whole chunk, unless it was trimmed to its last record. */
    trace->is_damaged |=
        !trace->is_live && status.st_size != header.end && status.st_size % TRACE_CHUNK_SIZE != 0;
    return problem;
}

const char *trace_open(struct pool *pool, const char *path, struct trace *trace)
{
    *trace = (struct trace){.path = path};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return g_strerror(errno);
    const char *problem = read_open_file(pool, descriptor, trace);
    close(descriptor);
    return problem;
}

const void *trace_record(const struct trace *trace, trace_ref ref, enum trace_type type)
{
    if (!g_hash_table_contains(trace->starts, GSIZE_TO_POINTER((size_t)ref)))
        return NULL;
    const struct trace_record *record = (const void *)(trace->bytes + ref);
    return record->type == type ? record : NULL;
}

const void *trace_following(const struct trace *trace, enum trace_type type, const void *after)
{
    const struct trace_record *record = after;
    for (size_t at = record ? record->ref + record->size : trace->header.first; at < trace->end;) {
        record = is_sound(trace->bytes, at, trace->end) ? (const void *)(trace->bytes + at) : NULL;
        if (record && record->type == type)
            return record;
        at += record ? record->size : 8;
    }
    return NULL;
}

const char *trace_string(const struct trace *trace, trace_ref ref)
{
    const struct trace_text *text = trace_record(trace, ref, TRACE_TEXT);
    return text ? text->bytes : NULL;
}

const char *trace_second_string(const struct trace *trace, trace_ref ref)
{
    const struct trace_text *text = trace_record(trace, ref, TRACE_TEXT);
    size_t start = text ? strlen(text->bytes) + 1 : 0;
    return text && sizeof *text + start < text->head.size ? text->bytes + start : NULL;
}
