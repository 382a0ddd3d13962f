#include "record/call_log.h"

#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_BLOCKS = 2048,
    MAX_ENTRIES = MAX_BLOCKS * TRACE_CALLS_PER_BLOCK,
};

static struct trace_call_log *_Atomic blocks[MAX_BLOCKS];
static _Atomic size_t logged;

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

uint64_t call_log_begin(void)
{
    return settings.calls ? clock_ns() : 0;
}

void call_log_end(uint64_t start_ns, const char *name, const char *subject, int32_t status)
{
    uint64_t end_ns = clock_ns();
    const struct trace_header *header = trace_header();
    size_t position = logged++ % MIN(settings.calls, MAX_ENTRIES);
    struct trace_call_log *block = block_at(position / TRACE_CALLS_PER_BLOCK);
    if (!block)
        return;
    struct trace_call_entry *entry = &block->entries[position % TRACE_CALLS_PER_BLOCK];
    STORE(entry->name, 0);
    STORE(entry->start_ns, trace_time_of(start_ns));
    STORE(entry->duration_ns, end_ns - start_ns);
    STORE(entry->subject, trace_text_of(TRACE_KERNEL, subject));
    STORE(entry->status, status);
    STORE(entry->thread, thread_id(header));
    __atomic_store_n(&entry->name, trace_text(name), __ATOMIC_RELEASE);
}
