#include "ledger/released.h"

#include "runtime/log.h"
#include "runtime/trace_writer.h"

struct released released_handles[1 << RELEASED_BITS];

void released_forget_all(void)
{
    memset(released_handles, 0, sizeof released_handles);
}

void released_report_misuse(struct origin *origin, const void *handle, enum trace_misuse_kind kind)
{
    struct trace_misuse model = {TRACE_HEAD(TRACE_MISUSE, trace_misuse), .call = *origin->call,
                                 .kind = kind, .stack = origin_stack(origin),
                                 .site = LOAD(released_slot(handle)->site)};
    bool added;
    struct trace_misuse *misuse =
        trace_intern(&model.head, offsetof(struct trace_misuse, count), &added);
    ADD(misuse->count, 1);
    if (!added)
        return;
    char place[128];
    const struct trace_site *site = trace_at(model.site);
    stack_describe(model.stack, place, sizeof place);
    log_line("%s at %s was given an already released %s.", origin->call->name, place,
             site ? trace_kind_name(site->kind, 1) : "handle");
}
