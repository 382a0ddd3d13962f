/*
 * Small tables of the latest launches. A launch is pending until a wait that covers it succeeds.
 * It then stays for as long as there is room, since a driver may fail its event and not the wait.
 *
 * A stack costs more than a launch. So after LONG_RUN launches with no wait, a launch joins a
 * pending one of the same kernel, queue and caller. The table then still has every place in the
 * run.
 *
 * Each shard of threads has its own table, so that a launch waits for no other thread. Only a new
 * entry writes to something shared: it starts a new era, and eras order the tables' launches.
 *
 * Invariants:
 * - No driver is called and no handle is followed. Handles are only compared.
 * - A wait that the shim does not follow leaves too many suspects, never too few. So do two
 *   threads' launches in one era, whose order is unknown.
 * - An entry refers only to the trace, so one that is half written is harmless. In a forked child
 *   its kernel's record reads as type 0, and it counts as empty.
 */
#include "record/pending_launches.h"

#include "runtime/locks.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

#include <inttypes.h>

enum {
    ENTRIES = 64,
    LONG_RUN = 32,
};

/* When a launch was made. */
struct moment {
    uint64_t era;
    uint64_t number; /* among the launches of its table */
    const struct table *table;
};

struct entry {
    struct moment latest;
    uint64_t count;
    uintptr_t caller;
    trace_ref stack;
    bool is_pending;
    bool is_blamed;
    struct pending_launch launch;
};

static struct table {
    _Alignas(CACHE_LINE) size_t used; /* it may be read without the lock */
    size_t newest;
    uint64_t launches;
    uint64_t launches_at_last_wait;
    struct entry entries[ENTRIES];
} tables[THREAD_SHARDS];

static _Alignas(CACHE_LINE) uint64_t era;

static enum lock lock_of(const struct table *table)
{
    return (enum lock)(LOCK_PENDING + (table - tables));
}

/* The next that is in use, or NULL. The thread's own comes first, after NULL. */
static struct table *table_after(const struct table *table)
{
    size_t own = thread_shard();
    if (!table)
        return &tables[own];
    for (size_t at = (size_t)(table - tables); (at = (at + 1) % THREAD_SHARDS) != own;) {
        if (LOAD(tables[at].used) > 0)
            return &tables[at];
    }
    return NULL;
}

#define FOR_EACH_TABLE(each) for (struct table *each = NULL; (each = table_after(each));)
#define FOR_EACH_ENTRY(each, table) \
    for (struct entry *each = (table)->entries; each < (table)->entries + (table)->used; each++)

static bool is_certainly_no_later(struct moment a, struct moment b)
{
    return a.table == b.table ? a.number <= b.number : a.era < b.era;
}

static bool is_current(const struct entry *entry)
{
    return entry->launch.kernel && entry->launch.kernel->head.type == TRACE_KERNEL;
}

static struct entry *counting_back(struct table *table, size_t steps)
{
    return &table->entries[(table->newest + ENTRIES - steps) % ENTRIES];
}

static bool join_run(struct table *table, uintptr_t caller, const struct pending_launch *launch)
{
    SCOPED_QUICK_LOCK(lock_of(table));
    bool is_long = table->launches - table->launches_at_last_wait >= LONG_RUN;
    for (size_t steps = 0; is_long && steps < ENTRIES; steps++) {
        struct entry *entry = counting_back(table, steps);
        if (entry->is_pending && !entry->is_blamed && entry->caller == caller &&
            entry->launch.kernel == launch->kernel && entry->launch.queue == launch->queue &&
            entry->launch.oversize == launch->oversize) {
            entry->launch = *launch;
            entry->latest = (struct moment){LOAD(era), ++table->launches, table};
            entry->count++;
            return true;
        }
    }
    return false;
}

/* The next one that is not pending, or else simply the next. */
static struct entry *take_entry(struct table *table)
{
    size_t steps = table->used == 0 ? 0 : 1;
    while (steps <= ENTRIES && table->entries[(table->newest + steps) % ENTRIES].is_pending)
        steps++;
    table->newest = (table->newest + steps) % ENTRIES;
    STORE(table->used, MAX(table->used, table->newest + 1));
    return &table->entries[table->newest];
}

void pending_add(struct origin *origin, const struct pending_launch *launch)
{
    struct table *table = &tables[thread_shard()];
    if (join_run(table, origin->caller, launch))
        return;
    trace_ref stack = origin_stack(origin);
    SCOPED_QUICK_LOCK(lock_of(table));
    struct moment now = {ADD(era, 1), ++table->launches, table};
    *take_entry(table) = (struct entry){now, 1, origin->caller, stack, true, .launch = *launch};
}

static struct entry *entry_of_event(struct table *table, const void *event)
{
    for (size_t steps = 0; event && steps < table->used; steps++) {
        if (counting_back(table, steps)->launch.event == event)
            return counting_back(table, steps);
    }
    return NULL;
}

static bool find_event(const void *event, struct moment *launched, const void **queue)
{
    FOR_EACH_TABLE (table) {
        SCOPED_QUICK_LOCK(lock_of(table));
        const struct entry *entry = entry_of_event(table, event);
        if (entry) {
            *launched = entry->latest;
            *queue = entry->launch.queue;
            return true;
        }
    }
    return false;
}

static bool is_in_scope(const struct entry *entry, struct launch_scope scope)
{
    if (scope.extent == SCOPE_EVENT)
        return scope.handle && entry->launch.event == scope.handle;
    return entry->is_pending && entry->launch.api == scope.api &&
           (scope.extent == SCOPE_DEVICE || entry->launch.queue == scope.handle);
}

void pending_complete(struct launch_scope scope)
{
    struct moment last = {.era = UINT64_MAX};
    if (scope.extent == SCOPE_EVENT) {
        if (!find_event(scope.handle, &last, &scope.handle))
            return;
        scope.extent = SCOPE_QUEUE;
    }
    FOR_EACH_TABLE (table) {
        SCOPED_QUICK_LOCK(lock_of(table));
        table->launches_at_last_wait = table->launches;
        FOR_EACH_ENTRY (entry, table) {
            if (is_in_scope(entry, scope) && is_certainly_no_later(entry->latest, last))
                entry->is_pending = false;
        }
    }
}

bool pending_has_event(const void *event)
{
    struct moment launched;
    const void *queue;
    return find_event(event, &launched, &queue);
}

void pending_forget_event(const void *event)
{
    FOR_EACH_TABLE (table) {
        SCOPED_QUICK_LOCK(lock_of(table));
        struct entry *entry = entry_of_event(table, event);
        if (entry) {
            entry->launch.event = NULL;
            return;
        }
    }
}

/* One that is over a limit, or else the older: a queue stops at its first failure. */
static bool is_likelier(const struct entry *a, const struct entry *b)
{
    if (!a->launch.oversize != !b->launch.oversize)
        return a->launch.oversize != 0;
    return is_certainly_no_later(a->latest, b->latest);
}

static bool find_likeliest(struct launch_scope scope, struct entry *likeliest, bool *has_blamed)
{
    bool is_found = false;
    FOR_EACH_TABLE (table) {
        SCOPED_QUICK_LOCK(lock_of(table));
        FOR_EACH_ENTRY (entry, table) {
            if (!is_current(entry) || !is_in_scope(entry, scope))
                continue;
            *has_blamed |= entry->is_blamed;
            if (!entry->is_blamed && (!is_found || is_likelier(entry, likeliest))) {
                *likeliest = *entry;
                is_found = true;
            }
        }
    }
    return is_found;
}

/* Takes the likeliest suspect that is left, with all the launches of its kernel from its line. */
static bool take_suspect(struct launch_scope scope, struct entry *suspect, bool *has_blamed)
{
    if (!find_likeliest(scope, suspect, has_blamed))
        return false;
    suspect->count = 0;
    FOR_EACH_TABLE (table) {
        SCOPED_QUICK_LOCK(lock_of(table));
        FOR_EACH_ENTRY (entry, table) {
            if (is_current(entry) && is_in_scope(entry, scope) && !entry->is_blamed &&
                entry->stack == suspect->stack &&
                entry->launch.kernel->name == suspect->launch.kernel->name) {
                entry->is_blamed = true;
                suspect->count += entry->count;
            }
        }
    }
    return true;
}

static void record_suspect(const struct entry *suspect)
{
    const struct pending_launch *launch = &suspect->launch;
    size_t groups[DIMENSIONS] = {1, 1, 1};
    for (unsigned i = 0; i < MIN(launch->dimensions, DIMENSIONS); i++)
        groups[i] = group_count(launch->global[i], MAX(launch->local[i], 1));
    struct trace_suspect model = {TRACE_HEAD(TRACE_SUSPECT, trace_suspect), launch->kernel->name,
                                  .stack = suspect->stack};
    struct trace_suspect *record =
        trace_intern(&model.head, offsetof(struct trace_suspect, groups), NULL);
    if (group_size(groups) > LOAD(record->groups))
        STORE(record->groups, group_size(groups));
}

static void add_suspect(struct blame *blame, const struct entry *suspect,
                        struct diagnosis **diagnosis)
{
    const struct pending_launch *launch = &suspect->launch;
    const char *name = trace_text_at(launch->kernel->name);
    char global[SIZES_TEXT];
    char local[SIZES_TEXT];
    SCOPED_TEXT(clue);
    sizes_text(global, launch->dimensions, launch->global);
    sizes_text(local, launch->dimensions, launch->local);
    text_printf(&clue, "%s was launched ", name);
    if (suspect->count > 1)
        text_printf(&clue, "%" PRIu64 " times ", suspect->count);
    if (launch->api == LAUNCH_BY_CUDA && !launch->local[0])
        text_add(&clue, "with sizes that were set earlier");
    else if (launch->api == LAUNCH_BY_CUDA)
        text_printf(&clue, "with %s blocks of %s threads", global, local);
    else
        text_printf(&clue, "with %s work-items in groups of %s", global,
                    launch->local[0] ? local : "any size");
    diagnosis_add_clue(diagnosis, suspect->stack, "%s", text_string(&clue));

    size_t known = 0;
    while (known < blame->kernels && strcmp(blame->names[known], name) != 0)
        known++;
    blame->names[known] = name;
    blame->kernels = MAX(blame->kernels, known + 1);
}

struct blame pending_blame(struct launch_scope scope, struct diagnosis **diagnosis)
{
    struct blame blame = {0};
    struct entry suspect;
    bool was_blamed = false;
    size_t count = 0;
    /* What was launched on a queue that had already failed is not the cause. */
    bool has_suspect = take_suspect(scope, &suspect, &was_blamed);
    blame.is_repeat = was_blamed;
    for (; has_suspect; has_suspect = take_suspect(scope, &suspect, &was_blamed)) {
        if (blame.is_repeat)
            continue;
        if (count == 0) {
            blame.stack = suspect.stack;
            blame.oversize = trace_at(suspect.launch.oversize);
        }
        if (suspect.launch.api == LAUNCH_BY_OPENCL && !blame.oversize)
            record_suspect(&suspect);
        if (++count < TRACE_MAX_CLUES)
            add_suspect(&blame, &suspect, diagnosis);
    }
    if (count >= TRACE_MAX_CLUES)
        diagnosis_add_clue(diagnosis, 0,
                           "Later launches, from at least %zu more places, are not listed",
                           count - TRACE_MAX_CLUES + 1);
    if (count > 0 || blame.is_repeat)
        diagnosis_set_lateness(diagnosis, blame.is_repeat ? LATE_AGAIN : LATE);
    return blame;
}

void blame_add_names(const struct blame *blame, struct diagnosis **diagnosis)
{
    if (blame->kernels == 1) {
        diagnosis_add_cause(diagnosis, "The kernel %s was in flight.", blame->names[0]);
        return;
    }
    for (size_t i = 0; i < blame->kernels; i++)
        diagnosis_add_cause(diagnosis, "%s%s%s", i == 0 ? "These kernels were in flight: " : "",
                            blame->names[i], i + 1 < blame->kernels ? ", " : ".");
}
