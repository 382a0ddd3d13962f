/*
 * The trace is state, not a log. Records are appended to a file that is mapped in chunks, and their
 * counters are then updated in place. So the file is valid however the process ends, with no signal
 * handler and nothing to flush.
 *
 * Invariants:
 * - A record never moves, and its identity never changes. Its ref is its offset in the file.
 * - A record is written whole before the header's `end` moves past it.
 * - No record crosses the end of a chunk. Padding fills the rest, so the records form one chain.
 * - Appending takes LOCK_TRACE. Finding a record and updating its counters take no lock.
 * - A pointer to a record is always safe to use. When the file cannot grow, later chunks are plain
 *   memory; when there is none, callers get a scratch record; and a forked child has zeroed memory
 *   in place of its parent's chunks.
 * - Every type of record is held to its limit in trace_limits.c, and every text to its owner's.
 */
#include "runtime/trace_writer.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/fork.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/seen_texts.h"
#include "runtime/trace_file.h"
#include "runtime/trace_index.h"
#include "runtime/trace_limits.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_CHUNKS = 4096,
    /* No record may reach the end of a chunk: padding always has room, and fits its size field. */
    PADDING_ROOM = sizeof(struct trace_record),
};

#define FITS_IN_A_CHUNK(size) \
    (sizeof(struct trace_header) + (size) + PADDING_ROOM <= TRACE_CHUNK_SIZE)

_Static_assert((uint64_t)MAX_CHUNKS *TRACE_CHUNK_SIZE <= UINT32_MAX, "a ref reaches every record");
_Static_assert(TRACE_CHUNK_SIZE <= UINT16_MAX + 1, "a record's size has 16 bits");
_Static_assert(FITS_IN_A_CHUNK(sizeof(struct trace_call_log)) &&
                   FITS_IN_A_CHUNK(sizeof(struct trace_text) + TRACE_MAX_TEXT + 8) &&
                   FITS_IN_A_CHUNK(sizeof(struct trace_stack) +
                                   TRACE_MAX_FRAMES * sizeof(struct trace_frame)),
               "the largest records fit in a chunk");

/* What each type has taken so far. */
static struct usage {
    size_t records;
    size_t text_bytes;
} usage[TRACE_TYPE_COUNT];

static struct trace_header *_Atomic header;
static char *chunks[MAX_CHUNKS];
static _Atomic size_t end; /* runs ahead of the header's once the file is full */
static uint64_t start_ns;
static bool in_file;

uint64_t coarse_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t trace_now(void)
{
    return coarse_clock_ns() - start_ns;
}

uint64_t trace_time_of(uint64_t reading_ns)
{
    return reading_ns > start_ns ? reading_ns - start_ns : 0;
}

static void *map_memory(void *at)
{
    void *chunk = mmap(at, TRACE_CHUNK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    return chunk == MAP_FAILED ? NULL : chunk;
}

/* The child lets go of the parent's file but keeps the addresses, so old pointers stay harmless. */
static void detach_from_parent(void)
{
    KEEP_ERRNO;
    for (size_t i = 0; i < MAX_CHUNKS && chunks[i]; i++) {
        map_memory(chunks[i]);
        chunks[i] = NULL;
    }
    trace_index_clear();
    seen_texts_clear();
    memset(usage, 0, sizeof usage);
    header = NULL;
    end = 0;
}

/* Work that was under way in the child can then finish, with nothing changed beneath it. */
static void keep_private_copy(void)
{
    in_file = false;
    for (size_t i = 0; i < MAX_CHUNKS && chunks[i]; i++) {
        void *copy = map_memory(NULL);
        if (!copy ||
            mremap(memcpy(copy, chunks[i], TRACE_CHUNK_SIZE), TRACE_CHUNK_SIZE, TRACE_CHUNK_SIZE,
                   MREMAP_MAYMOVE | MREMAP_FIXED, chunks[i]) == MAP_FAILED)
            map_memory(chunks[i]);
    }
}

/* The pid together with the start time, which is field 22 of /proc/self/stat. */
static uint64_t process_id(void)
{
    SCOPED_TEXT(status);
    file_read("/proc/self/stat", &status, NULL);
    const char *field = strrchr(text_string(&status), ')');
    for (int number = 2; field && number < 22; number++)
        field = strchr(field + 1, ' ');
    return hash_mix((uint64_t)getpid() << 40, field ? strtoull(field, NULL, 10) : 0);
}

RARE static void describe_process(struct trace_header *started)
{
    SCOPED_TEXT(command);
    struct utsname system = {0};
    uname(&system);
    file_command_line(&command);
    started->program = trace_text(program_invocation_short_name);
    started->command = trace_text(text_string(&command));
    started->host = trace_text(system.nodename);
}

RARE static bool start(void)
{
    static struct trace_header last_resort;
    fork_on_child(detach_from_parent);
    fork_on_interrupted_child(keep_private_copy);
    SCOPED_LOCK(LOCK_TRACE);
    if (header)
        return false;

    uint64_t id = process_id();
    chunks[0] = trace_file_create(id);
    in_file = chunks[0] && trace_file_path();
    if (!chunks[0])
        chunks[0] = map_memory(NULL);
    struct trace_header *fresh = chunks[0] ? (void *)chunks[0] : &last_resort;
    *fresh = (struct trace_header){
        .version = TRACE_VERSION,
        .first = sizeof *fresh,
        .end = sizeof *fresh,
        .pid = (uint32_t)getpid(),
        .run = trace_file_run(),
        .process_id = id,
        .started_unix_s = (uint64_t)time(NULL),
    };
    memcpy(fresh->magic, TRACE_MAGIC, sizeof fresh->magic);
    start_ns = coarse_clock_ns();
    end = sizeof *fresh;
    header = fresh;
    return true;
}

struct trace_header *trace_header(void)
{
    if (!header && start())
        describe_process(header);
    return header;
}

bool trace_is_started(void)
{
    return header != NULL;
}

void *trace_at(trace_ref ref)
{
    return ref ? chunks[ref / TRACE_CHUNK_SIZE] + ref % TRACE_CHUNK_SIZE : NULL;
}

const char *trace_text_at(trace_ref ref)
{
    return ref ? ((const struct trace_text *)trace_at(ref))->bytes : "";
}

void *trace_next(enum trace_type type, const void *after)
{
    const struct trace_record *previous = after;
    size_t at = previous ? previous->ref + previous->size : sizeof(struct trace_header);
    while (at < end) {
        struct trace_record *record = trace_at((trace_ref)at);
        if (record->type == type)
            return record;
        at += record->size;
    }
    return NULL;
}

/* Makes everything up to `new_end` visible, to other threads and to readers of the file. */
static void publish(size_t new_end)
{
    end = new_end;
    if (in_file)
        __atomic_store_n(&header->end, (uint32_t)new_end, __ATOMIC_RELEASE);
}

static void mark_full(void)
{
    __atomic_or_fetch(&header->flags, TRACE_FULL, __ATOMIC_RELAXED);
    in_file = false;
}

static bool begin_next_chunk(void)
{
    size_t number = end / TRACE_CHUNK_SIZE + 1;
    if (number == MAX_CHUNKS)
        return false;
    if (in_file)
        chunks[number] = trace_file_extend(number * TRACE_CHUNK_SIZE);
    if (!chunks[number]) {
        mark_full();
        chunks[number] = map_memory(NULL);
    }
    if (!chunks[number])
        return false;
    *(struct trace_record *)trace_at((trace_ref)end) = (struct trace_record){
        TRACE_PADDING, (uint16_t)(number * TRACE_CHUNK_SIZE - end), (trace_ref)end};
    publish(number * TRACE_CHUNK_SIZE);
    return true;
}

static struct trace_record *append(const struct trace_record *model)
{
    bool fits = end % TRACE_CHUNK_SIZE + model->size + PADDING_ROOM <= TRACE_CHUNK_SIZE;
    if (!chunks[0] || (!fits && !begin_next_chunk()))
        return NULL;
    struct trace_record *record = memcpy(trace_at((trace_ref)end), model, model->size);
    record->ref = (trace_ref)end;
    publish(end + model->size);
    return record;
}

void *trace_find(const struct trace_record *model, size_t identity_size)
{
    return trace_index_find(model, identity_size);
}

/* Stands in for a record that is missing from the trace. It is large enough to be any. */
static void *scratch_record(void)
{
    static uint64_t scratch[TRACE_CHUNK_SIZE / sizeof(uint64_t)];
    __atomic_or_fetch(&header->flags, TRACE_FULL, __ATOMIC_RELAXED);
    return scratch;
}

/* A record to find or add, and the limit that it counts against. */
struct request {
    const struct trace_record *model;
    size_t identity_size;
    enum trace_type owner; /* of a text; 0 for a record that the writer itself needs */
    enum merge_step step;
    bool *added;
};

static bool take_room(const struct request *request)
{
    struct usage *used = &usage[request->owner];
    if (!request->owner)
        return true;
    if (request->model->type == TRACE_TEXT) {
        size_t cost = trace_text_cost(request->owner, used->text_bytes, request->model->size);
        used->text_bytes += cost;
        return cost > 0;
    }
    bool has_room = used->records < trace_most_records(request->model, request->step);
    used->records += has_room;
    return has_room;
}

RARE static void *add(const struct request *request)
{
    static bool warned;
    SCOPED_LOCK(LOCK_TRACE);
    struct trace_record *record = trace_find(request->model, request->identity_size);
    if (record || !take_room(request))
        return record;
    record = trace_index_make_room() ? append(request->model) : NULL;
    if (!record) {
        if (!warned)
            log_line("no memory for more records. The trace will be incomplete.");
        warned = true;
        return scratch_record();
    }
    trace_index_add(record, request->identity_size);
    if (request->added)
        *request->added = true;
    return record;
}

/* NULL if the limit has been reached. */
static void *find_or_add(const struct request *request)
{
    void *record = trace_find(request->model, request->identity_size);
    return record ? record : add(request);
}

static void note_limit(enum trace_type type, enum trace_limit_outcome outcome, size_t most)
{
    struct trace_limit model = {TRACE_HEAD(TRACE_LIMIT, trace_limit), type, outcome, most};
    find_or_add(&(struct request){&model.head, .identity_size = sizeof model});
}

static trace_ref merged_text(void)
{
    static const struct {
        struct trace_record head;
        char bytes[ROUND_UP(sizeof TRACE_MERGED_TEXT, 8)];
    } model = {{TRACE_TEXT, sizeof model, 0}, TRACE_MERGED_TEXT};
    const struct trace_record *record =
        find_or_add(&(struct request){&model.head, .identity_size = sizeof model});
    return record->ref;
}

RARE static void *intern_past_limit(struct request request)
{
    const struct trace_record *exact = request.model;
    size_t most = trace_most_records(exact, MERGE_NOTHING);
    union mergeable_record merged;
    request.model = &merged.head;
    while (++request.step < MERGE_STEPS &&
           trace_merge(exact, request.step, merged_text(), &merged)) {
        void *record = find_or_add(&request);
        if (record) {
            note_limit(exact->type, LIMIT_MERGED_RECORDS, most);
            return record;
        }
    }
    note_limit(exact->type, LIMIT_DROPPED_RECORDS, most);
    return scratch_record();
}

void *trace_intern(const struct trace_record *model, size_t identity_size, bool *added)
{
    if (added)
        *added = false;
    trace_header();
    struct request request = {model, identity_size, model->type, MERGE_NOTHING, added};
    void *record = find_or_add(&request);
    return record ? record : intern_past_limit(request);
}

trace_ref trace_bytes_of(enum trace_type owner, const char *bytes, size_t length, bool *added)
{
    /* A short text needs no heap, so a failure is still named when memory has run out. */
    uint64_t room[32];
    length = MIN(length, TRACE_MAX_TEXT);
    size_t size = sizeof(struct trace_text) + ROUND_UP(length + 1, 8);
    struct trace_text *model = size <= sizeof room ? memset(room, 0, size) : calloc(1, size);
    if (added)
        *added = false;
    if (!model)
        return 0;
    model->head = (struct trace_record){TRACE_TEXT, (uint16_t)size, 0};
    memcpy(model->bytes, bytes, length);
    trace_header();
    const struct trace_record *record =
        find_or_add(&(struct request){&model->head, size, owner, MERGE_NOTHING, added});
    if (size > sizeof room)
        free(model);
    if (record)
        return record->ref;
    note_limit(owner, LIMIT_MERGED_TEXTS, trace_most_text(owner));
    return merged_text();
}

trace_ref trace_text_of(enum trace_type owner, const char *text)
{
    return text ? trace_bytes_of(owner, text, strlen(text), NULL) : 0;
}

trace_ref trace_text(const char *text)
{
    return trace_text_of(TRACE_TEXT, text);
}

trace_ref trace_bytes(const char *bytes, size_t length)
{
    return trace_bytes_of(TRACE_TEXT, bytes, length, NULL);
}

bool trace_is_first(const char *text)
{
    return seen_texts_add(text);
}
