#include "record/counters.h"

#include "ledger/timeline.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

bool counter_add(enum trace_counter_kind kind, uint64_t amount)
{
    struct trace_counter model = {TRACE_HEAD(TRACE_COUNTER, trace_counter), .kind = kind};
    struct trace_counter *record =
        trace_intern(&model.head, offsetof(struct trace_counter, count), NULL);
    if (kind == COUNTER_TO_DEVICE || kind == COUNTER_TO_HOST)
        timeline_note_work(ACTIVITY_CALL);
    ADD(record->amount, amount);
    return ADD(record->count, 1) == 1;
}

void counter_add_launch(struct trace_kernel **record, const char *name)
{
    struct trace_kernel *kernel = __atomic_load_n(record, __ATOMIC_ACQUIRE);
    if (!kernel || kernel->head.type != TRACE_KERNEL) {
        struct trace_kernel model = {TRACE_HEAD(TRACE_KERNEL, trace_kernel),
                                     .name = trace_text_of(TRACE_KERNEL, name),
                                     .thread_shard = thread_shard()};
        kernel = trace_intern(&model.head, offsetof(struct trace_kernel, launches), NULL);
        __atomic_store_n(record, kernel, __ATOMIC_RELEASE);
    }
    ADD(kernel->launches, 1);
    timeline_note_work(ACTIVITY_LAUNCH);
}

void counter_add_build(struct origin *origin, uint64_t source_hash, const char *options,
                       bool has_failed)
{
    struct trace_build model = {TRACE_HEAD(TRACE_BUILD, trace_build), .call = *origin->call,
                                .source_hash = source_hash, .stack = origin_stack(origin),
                                .options = trace_text_of(TRACE_BUILD, options)};
    struct trace_build *build =
        trace_intern(&model.head, offsetof(struct trace_build, count), NULL);
    ADD(build->count, 1);
    ADD(build->failures, has_failed);
}
