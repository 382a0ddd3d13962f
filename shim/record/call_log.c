#include "record/call_log.h"

#include "base/hash.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_BLOCKS = 2048,
    NAME_BITS = 8,
    LARGE_RING = 10000,
    STRETCH = 32,
};

static struct trace_call_log *_Atomic blocks[MAX_BLOCKS];
static _Atomic size_t next;

static struct trace_call_log *block_at(size_t number)
{
    struct trace_call_log *block = blocks[number];
    if (block && block->head.type == TRACE_CALL_LOG)
        return block;
    struct trace_call_log *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->head = (struct trace_record){TRACE_CALL_LOG, sizeof *model, 0};
    model->number = (uint32_t)number;
    blocks[number] = block =
        trace_intern(&model->head, offsetof(struct trace_call_log, entries), NULL);
    free(model);
    return block->head.type == TRACE_CALL_LOG ? block : NULL;
}

/* Comparing with the text that was used last time is quicker than interning it. */
static trace_ref text_of(const char *text)
{
    static const struct trace_text *_Atomic recent[1 << NAME_BITS];
    const struct trace_text *_Atomic *slot =
        &recent[hash_mix(0, (uintptr_t)text) >> (64 - NAME_BITS)];
    const struct trace_text *known = *slot;
    if (!known || known->head.type != TRACE_TEXT || strcmp(known->bytes, text) != 0)
        *slot = known = trace_at(trace_text(text));
    return known ? known->head.ref : 0;
}

static uint32_t thread_id(const struct trace_header *header)
{
    static PER_THREAD uint32_t thread;
    static PER_THREAD uint32_t process;
    if (process != header->pid) {
        process = header->pid;
        thread = (uint32_t)syscall(SYS_gettid);
    }
    return thread;
}

/* In a large ring a thread takes several entries at once, so that threads do not share cache lines.
 */
static size_t next_position(void)
{
    static PER_THREAD size_t position;
    static PER_THREAD size_t end;
    if (position == end) {
        size_t size = MIN(settings.calls, MAX_BLOCKS * TRACE_CALLS_PER_BLOCK);
        size_t stretch = size >= LARGE_RING ? STRETCH : 1;
        position = next++ % (size / stretch) * stretch;
        end = position + stretch;
    }
    return position++;
}

void call_log_end(uint64_t start_ns, const char *name, const char *subject, int32_t status)
{
    uint64_t end_ns = clock_ns();
    const struct trace_header *header = trace_header();
    size_t position = next_position();
    struct trace_call_log *block = block_at(position / TRACE_CALLS_PER_BLOCK);
    if (!block)
        return;
    struct trace_call_entry *entry = &block->entries[position % TRACE_CALLS_PER_BLOCK];
    STORE(entry->name, 0);
    STORE(entry->start_ns, trace_time_of(start_ns));
    STORE(entry->duration_ns, end_ns - start_ns);
    STORE(entry->subject, subject ? text_of(subject) : 0);
    STORE(entry->status, status);
    STORE(entry->thread, thread_id(header));
    __atomic_store_n(&entry->name, text_of(name), __ATOMIC_RELEASE);
}
