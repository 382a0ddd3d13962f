#include "record/counters.h"

#include "ledger/timeline.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

enum {
    /* A program that generates endless sources must not fill the trace. */
    MAX_BUILD_RECORDS = 10000,
};

bool counter_add(enum trace_counter_kind kind, uint64_t amount)
{
    static struct trace_counter *_Atomic records[COUNTER_KINDS];
    struct trace_counter *record = records[kind];
    if (!record || record->head.type != TRACE_COUNTER) {
        struct trace_counter model = {TRACE_HEAD(TRACE_COUNTER, trace_counter), .kind = kind};
        records[kind] = record =
            trace_intern(&model.head, offsetof(struct trace_counter, count), NULL);
    }
    ADD(record->amount, amount);
    return ADD(record->count, 1) == 1;
}

bool counter_add_known_launch(struct trace_kernel **record)
{
    struct trace_kernel *known = __atomic_load_n(record, __ATOMIC_ACQUIRE);
    if (!known || known->head.type != TRACE_KERNEL)
        return false;
    ADD(known->launches, 1);
    timeline_note_work();
    return true;
}

void counter_add_launch(struct trace_kernel **record, const char *name)
{
    if (counter_add_known_launch(record))
        return;
    struct trace_kernel model = {TRACE_HEAD(TRACE_KERNEL, trace_kernel), .name = trace_text(name),
                                 .thread_shard = thread_shard()};
    struct trace_kernel *known =
        trace_intern(&model.head, offsetof(struct trace_kernel, launches), NULL);
    __atomic_store_n(record, known, __ATOMIC_RELEASE);
    counter_add_known_launch(record);
}

void counter_add_build(struct origin *origin, uint64_t source_hash, const char *options,
                       bool has_failed)
{
    static _Atomic size_t distinct;
    if (distinct >= MAX_BUILD_RECORDS)
        return;
    struct trace_build model = {TRACE_HEAD(TRACE_BUILD, trace_build), .call = *origin->call,
                                .source_hash = source_hash, .stack = origin_stack(origin),
                                .options = trace_text(options)};
    bool added;
    struct trace_build *build =
        trace_intern(&model.head, offsetof(struct trace_build, count), &added);
    distinct += added;
    ADD(build->count, 1);
    ADD(build->failures, has_failed);
}
