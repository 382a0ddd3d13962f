#include "record/ending.h"

#include "runtime/trace_writer.h"

#include <unistd.h>

static struct trace_ending *_Atomic prepared;

bool ending_prepare(void)
{
    struct trace_ending model = {TRACE_HEAD(TRACE_ENDING, trace_ending), .started_ns = clock_ns()};
    bool added;
    prepared = trace_intern(&model.head, sizeof model.head, &added);
    return added;
}

void ending_note(enum trace_ending_kind kind, int status, trace_ref thread)
{
    struct trace_ending *record = prepared;
    /* A child of vfork() shares this memory, but its end is not ours. */
    if (!record || record->head.type != TRACE_ENDING || trace_header()->pid != (uint32_t)getpid())
        return;
    STORE(record->number, (uint32_t)status & 0xFF);
    STORE(record->thread, thread);
    __atomic_store_n(&record->kind, kind, __ATOMIC_RELEASE);
}
