#include "record/unfollowed.h"

#include "runtime/trace_writer.h"

void unfollowed_record(struct origin *origin)
{
    struct trace_unfollowed model = {TRACE_HEAD(TRACE_UNFOLLOWED, trace_unfollowed),
                                     .call = *origin->call, .stack = origin_stack(origin)};
    struct trace_unfollowed *record =
        trace_intern(&model.head, offsetof(struct trace_unfollowed, count), NULL);
    ADD(record->count, 1);
}
