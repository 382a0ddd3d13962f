#include "shimreport/read/history.h"

#include "base/base.h"

/* Written so that a NaN is out of order too. */
static bool is_in_order(struct trace_moment first, struct trace_moment second)
{
    const float largest = 1e19f;
    return first.seconds <= second.seconds && second.seconds < largest &&
           first.calls <= second.calls && second.calls < largest && first.jobs <= second.jobs &&
           second.jobs < largest;
}

struct history *history_read(struct pool *pool, const struct trace_history *record,
                             const struct process *process)
{
    struct history *history = POOL_NEW(pool, struct history);
    struct trace_moment previous = {0};
    for (size_t i = 0; i < MIN(record->count, TRACE_MAX_SPANS); i++) {
        const struct trace_span *span = &record->spans[i];
        if (is_in_order(previous, span->first) && is_in_order(span->first, span->last)) {
            history->spans[history->count++] = *span;
            previous = span->last;
        }
    }
    /* The clocks of a running process were read before its histories. */
    struct trace_moment end = {(float)process->seconds, (float)process->work_calls,
                               (float)process->work_jobs};
    history->end =
        (struct trace_moment){MAX(end.seconds, previous.seconds), MAX(end.calls, previous.calls),
                              MAX(end.jobs, previous.jobs)};
    history->process = process;
    if (record->references > 0) {
        history->objects_each = (double)record->objects / (double)record->references;
        history->bytes_each = (double)record->bytes / (double)record->references;
    }
    bool is_sound = history->objects_each <= UINT16_MAX && history->bytes_each < 0x1p48;
    return history->count > 0 && is_sound ? history : NULL;
}
