#include "ledger/sites.h"

#include "ledger/peak.h"
#include "ledger/timeline.h"
#include "runtime/trace_writer.h"

/* What identifies a site, apart from its origin's call and stack. */
struct identity {
    uint32_t kind;
    trace_ref origin;
    uint16_t is_retain;
    uint16_t device;
};

__attribute__((noinline)) static struct trace_site *intern_site(const struct origin *origin,
                                                                struct identity identity)
{
    struct trace_site model = {TRACE_HEAD(TRACE_SITE, trace_site),
                               *origin->call,
                               identity.kind,
                               origin->stack,
                               identity.origin,
                               identity.is_retain,
                               .device = identity.device};
    bool added;
    struct trace_site *site = trace_intern(&model.head, offsetof(struct trace_site, made), &added);
    if (added)
        STORE(site->first_ns, trace_now());
    return site;
}

static struct trace_site *count_at_site(struct origin *origin, struct identity identity)
{
    static struct trace_site *_Atomic recent[1024];
    trace_ref stack = origin_stack(origin);
    struct trace_site *_Atomic *slot = &recent[(stack / 8 + identity.kind) % COUNT_OF(recent)];
    struct trace_site *site = *slot;
    if (!site || site->head.type != TRACE_SITE || site->stack != stack ||
        site->kind != identity.kind || site->origin != identity.origin ||
        site->is_retain != identity.is_retain || site->device != identity.device ||
        memcmp(&site->call, origin->call, sizeof site->call) != 0)
        *slot = site = intern_site(origin, identity);
    ADD(site->made, 1);
    timeline_note_work();
    return site;
}

struct trace_site *site_of_creation(struct origin *origin, enum trace_kind kind, uint16_t device)
{
    return count_at_site(origin, (struct identity){kind, .device = device});
}

struct trace_site *site_of_retain(struct origin *origin, enum trace_kind kind,
                                  const struct trace_site *made_at)
{
    return count_at_site(origin,
                         (struct identity){kind, made_at ? made_at->head.ref : 0, .is_retain = 1});
}

void site_add_reference(struct trace_site *site)
{
    uint64_t references = ADD(site->references, 1);
    if (references > LOAD(site->most_references)) {
        STORE(site->most_references, references);
        STORE(site->most_references_ns, LOAD(trace_header()->last_work_ns));
    }
}

void site_drop_reference(struct trace_site *site)
{
    ADD(site->references, -1);
}

/* A site's share of the peak is noted at its first change after it, so a new peak costs nothing. */
static void change_bytes(struct trace_site *site, uint64_t change)
{
    uint64_t peak = LOAD(trace_header()->peak_bytes);
    if (LOAD(site->peak_seen) != peak) {
        STORE(site->bytes_at_peak, LOAD(site->bytes));
        STORE(site->peak_seen, peak);
    }
    ADD(site->bytes, change);
}

void site_add_object(struct trace_site *site, uint64_t bytes)
{
    ADD(site->objects, 1);
    if (bytes == 0)
        return;
    change_bytes(site, bytes);
    peak_add_bytes(bytes);
}

void site_drop_object(struct trace_site *site, uint64_t bytes)
{
    ADD(site->objects, -1);
    if (bytes == 0)
        return;
    change_bytes(site, -bytes);
    peak_drop_bytes(bytes);
}

void site_move_object(struct trace_site *from, struct trace_site *to, uint64_t bytes)
{
    ADD(to->objects, 1);
    change_bytes(to, bytes);
    ADD(from->objects, -1);
    change_bytes(from, -bytes);
}
