#include "ledger/released.h"

#include "base/hash.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

enum {
    SLOTS = 4096
};

static struct released {
    const void *handle;
    trace_ref site;
} released_handles[SLOTS];

static struct released *released_slot(const void *handle)
{
    return &released_handles[hash_pointer(handle) % SLOTS];
}

bool is_released(const void *handle)
{
    return handle && LOAD(released_slot(handle)->handle) == handle;
}

void released_remember(const void *handle, trace_ref site)
{
    STORE(released_slot(handle)->site, site);
    STORE(released_slot(handle)->handle, handle);
}

void released_forget(const void *handle)
{
    if (is_released(handle))
        STORE(released_slot(handle)->handle, NULL);
}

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
