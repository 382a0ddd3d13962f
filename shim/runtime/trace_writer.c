#include "runtime/trace_writer.h"

#include "base/files.h"
#include "base/hash.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/trace_file.h"

#include <pthread.h>
#include <stdatomic.h>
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

/* Open addressing, insert only. An outgrown index is kept, as a reader may still be in it. */
struct index {
    struct index *outgrown;
    size_t size;
    struct slot {
        struct trace_record *_Atomic record;
        uint64_t hash;
    } slots[];
};

static struct trace_header *_Atomic header;
static struct index *_Atomic current_index;
static char *chunks[MAX_CHUNKS];
static _Atomic size_t end; /* runs ahead of the header's once the file is full */
static size_t record_count;
static uint64_t start_ns;
static bool in_file;

static uint64_t coarse_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t trace_now(void)
{
    return coarse_clock() - start_ns;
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

/* The child keeps the addresses, so old pointers stay harmless, but lets go of the parent's file.
 */
static void detach_from_parent(void)
{
    KEEP_ERRNO;
    for (size_t i = 0; i < MAX_CHUNKS && chunks[i]; i++) {
        map_memory(chunks[i]);
        chunks[i] = NULL;
    }
    for (size_t i = 0; current_index && i < current_index->size; i++)
        current_index->slots[i].record = NULL;
    header = NULL;
    record_count = 0;
    end = 0;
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

static void describe_process(struct trace_header *started)
{
    SCOPED_TEXT(command);
    struct utsname system = {0};
    uname(&system);
    file_command_line(&command);
    started->program = trace_text(program_invocation_short_name);
    started->command = trace_text(text_string(&command));
    started->host = trace_text(system.nodename);
}

static bool start(void)
{
    static struct trace_header last_resort;
    static bool watching_fork;
    SCOPED_LOCK(LOCK_TRACE);
    if (header)
        return false;
    watching_fork = watching_fork || pthread_atfork(NULL, NULL, detach_from_parent) == 0;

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
        .process_id = id,
        .started_unix_s = (uint64_t)time(NULL),
    };
    memcpy(fresh->magic, TRACE_MAGIC, sizeof fresh->magic);
    start_ns = coarse_clock();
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

static void index_insert(struct index *index, struct trace_record *record, uint64_t hash)
{
    size_t at = hash & (index->size - 1);
    while (index->slots[at].record)
        at = (at + 1) & (index->size - 1);
    index->slots[at].hash = hash;
    index->slots[at].record = record;
}

static bool index_make_room(void)
{
    struct index *old = current_index;
    if (old && record_count < old->size / 2)
        return true;
    size_t size = old ? 2 * old->size : 256;
    struct index *grown = calloc(1, sizeof *grown + size * sizeof(struct slot));
    if (!grown)
        return false;
    grown->outgrown = old;
    grown->size = size;
    for (size_t i = 0; old && i < old->size; i++) {
        if (old->slots[i].record)
            index_insert(grown, old->slots[i].record, old->slots[i].hash);
    }
    current_index = grown;
    return true;
}

static uint64_t identity_hash(const struct trace_record *model, size_t identity_size)
{
    return hash_bytes((uint64_t)model->type << 32, model + 1, identity_size - sizeof *model);
}

void *trace_find(const struct trace_record *model, size_t identity_size)
{
    struct index *index = current_index;
    if (!index)
        return NULL;
    uint64_t hash = identity_hash(model, identity_size);
    for (size_t at = hash & (index->size - 1);; at = (at + 1) & (index->size - 1)) {
        struct trace_record *record = index->slots[at].record;
        if (!record)
            return NULL;
        if (index->slots[at].hash == hash && record->type == model->type &&
            record->size == model->size &&
            memcmp(record + 1, model + 1, identity_size - sizeof *model) == 0)
            return record;
    }
}

static void *add(const struct trace_record *model, size_t identity_size, bool *added)
{
    static struct trace_timeline scratch; /* the largest record that has counters */
    static bool warned;
    SCOPED_LOCK(LOCK_TRACE);
    struct trace_record *record = trace_find(model, identity_size);
    if (record)
        return record;
    record = index_make_room() ? append(model) : NULL;
    if (!record) {
        if (!warned)
            log_line("no memory for more records. The trace will be incomplete.");
        warned = true;
        __atomic_or_fetch(&header->flags, TRACE_FULL, __ATOMIC_RELAXED);
        return &scratch;
    }
    index_insert(current_index, record, identity_hash(model, identity_size));
    record_count++;
    if (added)
        *added = true;
    return record;
}

void *trace_intern(const struct trace_record *model, size_t identity_size, bool *added)
{
    if (added)
        *added = false;
    trace_header();
    void *record = trace_find(model, identity_size);
    return record ? record : add(model, identity_size, added);
}

static trace_ref intern_text(const char *text, size_t length, bool *added)
{
    uint64_t room[32];
    length = MIN(length, TRACE_MAX_TEXT);
    size_t size = sizeof(struct trace_text) + ROUND_UP(length + 1, 8);
    struct trace_text *model = size <= sizeof room ? memset(room, 0, size) : calloc(1, size);
    if (!model)
        return 0;
    model->head = (struct trace_record){TRACE_TEXT, (uint16_t)size, 0};
    memcpy(model->bytes, text, length);
    const struct trace_record *record = trace_intern(&model->head, size, added);
    if (size > sizeof room)
        free(model);
    return record->ref;
}

trace_ref trace_text(const char *text)
{
    return text ? intern_text(text, strlen(text), NULL) : 0;
}

trace_ref trace_bytes(const char *bytes, size_t length)
{
    return intern_text(bytes, length, NULL);
}

bool trace_is_first(const char *text)
{
    bool added = false;
    intern_text(text, strlen(text), &added);
    return added;
}
