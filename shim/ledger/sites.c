#include "ledger/sites.h"

#include "ledger/histories.h"
#include "ledger/peak.h"
#include "ledger/timeline.h"
#include "runtime/trace_writer.h"

/* `model` has the rest of the site's identity. */
static struct trace_site *count_at_site(struct origin *origin, struct trace_site model)
{
    model.head = (struct trace_record){TRACE_SITE, sizeof model, 0};
    model.call = *origin->call;
    model.stack = origin_stack(origin);
    bool added;
    struct trace_site *site = trace_intern(&model.head, offsetof(struct trace_site, made), &added);
    if (added)
        STORE(site->first_ns, trace_now());
    ADD(site->made, 1);
    timeline_note_work(model.is_retain ? ACTIVITY_CALL : ACTIVITY_CREATION);
    return site;
}

struct trace_site *site_of_creation(struct origin *origin, enum trace_kind kind, uint16_t device)
{
    return count_at_site(origin, (struct trace_site){.kind = kind, .device = device});
}

struct trace_site *site_of_retain(struct origin *origin, enum trace_kind kind, trace_ref made_at)
{
    return count_at_site(origin,
                         (struct trace_site){.kind = kind, .origin = made_at, .is_retain = 1});
}

void site_ref(struct trace_site *site)
{
    uint64_t references = ADD(site->references, 1);
    if (references > LOAD(site->most_references)) {
        STORE(site->most_references, references);
        STORE(site->most_references_ns, LOAD(trace_header()->last_work_ns));
    }
    histories_note_take(site);
}

void site_unref(struct trace_site *site)
{
    ADD(site->references, -1);
    histories_note_release(site);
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
    timeline_add_object();
    if (bytes == 0)
        return;
    change_bytes(site, bytes);
    peak_add_bytes(bytes);
}

void site_drop_object(struct trace_site *site, uint64_t bytes)
{
    ADD(site->objects, -1);
    timeline_drop_object(bytes);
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

void sites_forget(void)
{
    histories_forget();
    peak_forget();
    timeline_forget();
}
