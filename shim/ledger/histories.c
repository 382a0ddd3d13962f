/*
 * Most sites never hold more than a few references, and they cost one comparison here. The number
 * that earns a history doubles with each thousand histories. So a program with a great many sites
 * keeps a small trace, and a site that really grows still gets its history.
 *
 * A thread that finds a history busy leaves it alone. The next change brings it up to date.
 */
#include "ledger/histories.h"

#include "formats/history.h"
#include "ledger/timeline.h"
#include "runtime/host.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

enum {
    FIRST_THRESHOLD = 4,
    HISTORIES_PER_DOUBLING = 1024,
    IDENTITY_SIZE = offsetof(struct trace_history, is_busy),
};

static _Atomic uint32_t history_count;
static PER_THREAD struct trace_history *wanted; /* from before it is locked until after */

RARE static struct trace_history *add_history(const struct trace_site *site)
{
    struct trace_history model = {TRACE_HEAD(TRACE_HISTORY, trace_history), .site = site->head.ref};
    bool added;
    struct trace_history *history = trace_intern(&model.head, IDENTITY_SIZE, &added);
    history_count += added;
    return history->head.type == TRACE_HISTORY ? history : NULL;
}

static struct trace_history *history_of(const struct trace_site *site)
{
    if (LOAD(site->most_references) < FIRST_THRESHOLD || site->head.type != TRACE_SITE)
        return NULL;
    struct {
        struct trace_record head;
        trace_ref site;
    } identity = {TRACE_HEAD(TRACE_HISTORY, trace_history), site->head.ref};
    _Static_assert(sizeof identity == IDENTITY_SIZE, "it is the start of a history");
    struct trace_history *history = trace_find(&identity.head, sizeof identity);
    bool has_earned_one =
        LOAD(site->references) >> (history_count / HISTORIES_PER_DOUBLING) >= FIRST_THRESHOLD;
    return !history && has_earned_one ? add_history(site) : history;
}

static uint16_t own_mark(void)
{
    return (uint16_t)(thread_number() % UINT16_MAX + 1);
}

void histories_unlock(void)
{
    if (wanted && LOAD(wanted->is_busy) == own_mark())
        PUBLISH(wanted->is_busy, 0);
    PUBLISH(wanted, NULL);
}

static struct trace_history *try_lock(const struct trace_site *site)
{
    struct trace_history *history = wanted ? NULL : history_of(site);
    if (!history)
        return NULL;
    wanted = history;
    if (__atomic_compare_exchange_n(&history->is_busy, &(uint16_t){0}, own_mark(), false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        return history;
    wanted = NULL;
    return NULL;
}

void histories_note_take(const struct trace_site *site)
{
    struct trace_history *history = try_lock(site);
    if (!history)
        return;
    history->references = LOAD(site->references);
    history->objects = LOAD(site->objects);
    history->bytes = LOAD(site->bytes);
    history_note_take(history, timeline_now(), history->references);
    histories_unlock();
}

void histories_note_release(const struct trace_site *site)
{
    struct trace_history *history = try_lock(site);
    if (!history)
        return;
    history_note_release(history, timeline_now(), LOAD(site->references));
    histories_unlock();
}

void histories_forget(void)
{
    history_count = 0;
}
