/*
 * A small table of the latest launches. A launch is pending until a wait that covers it succeeds.
 * It then stays for as long as there is room, since a driver may fail its event and not the wait.
 *
 * A stack costs more than a launch. So after LONG_RUN launches with no wait, a launch joins a
 * pending one of the same kernel, queue and caller. The table then still has every place in the
 * run.
 *
 * Invariants:
 * - No driver is called and no handle is followed. Handles are only compared.
 * - A wait that the shim does not follow leaves too many suspects, never too few.
 * - An entry refers only to the trace, so one that is half written is harmless. In a forked child
 *   its kernel's record reads as type 0, and it counts as empty.
 */
#include "record/pending_launches.h"

#include "runtime/locks.h"
#include "runtime/trace_writer.h"

#include <inttypes.h>

enum {
    ENTRIES = 64,
    LONG_RUN = 32,
};

struct entry {
    uint64_t number; /* of its latest launch, among all launches */
    uint64_t count;
    uintptr_t caller;
    trace_ref stack;
    bool is_pending;
    bool is_blamed;
    struct pending_launch launch;
};

static struct entry entries[ENTRIES];
static size_t used;
static size_t newest;
static uint64_t launches;
static uint64_t launches_at_last_wait;

static bool is_current(const struct entry *entry)
{
    return entry->launch.kernel && entry->launch.kernel->head.type == TRACE_KERNEL;
}

static struct entry *counting_back(size_t steps)
{
    return &entries[(newest + ENTRIES - steps) % ENTRIES];
}

static bool join_run(uintptr_t caller, const struct pending_launch *launch)
{
    SCOPED_QUICK_LOCK(LOCK_PENDING);
    for (size_t steps = 0; launches - launches_at_last_wait >= LONG_RUN && steps < ENTRIES;
         steps++) {
        struct entry *entry = counting_back(steps);
        if (entry->is_pending && !entry->is_blamed && entry->caller == caller &&
            entry->launch.kernel == launch->kernel && entry->launch.queue == launch->queue &&
            entry->launch.oversize == launch->oversize) {
            entry->launch = *launch;
            entry->number = ++launches;
            entry->count++;
            return true;
        }
    }
    return false;
}

/* The next one that is not pending, or else simply the next. */
static struct entry *take_entry(void)
{
    size_t steps = used == 0 ? 0 : 1;
    while (steps <= ENTRIES && entries[(newest + steps) % ENTRIES].is_pending)
        steps++;
    newest = (newest + steps) % ENTRIES;
    used = MAX(used, newest + 1);
    return &entries[newest];
}

void pending_add(struct origin *origin, const struct pending_launch *launch)
{
    if (join_run(origin->caller, launch))
        return;
    trace_ref stack = origin_stack(origin);
    SCOPED_QUICK_LOCK(LOCK_PENDING);
    *take_entry() = (struct entry){++launches, 1, origin->caller, stack, true, .launch = *launch};
}

static struct entry *entry_of_event(const void *event)
{
    for (size_t steps = 0; event && steps < used; steps++) {
        if (counting_back(steps)->launch.event == event)
            return counting_back(steps);
    }
    return NULL;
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
    SCOPED_QUICK_LOCK(LOCK_PENDING);
    uint64_t last = launches;
    if (scope.extent == SCOPE_EVENT) {
        const struct entry *waited = entry_of_event(scope.handle);
        if (!waited)
            return;
        last = waited->number;
        scope = (struct launch_scope){scope.api, SCOPE_QUEUE, waited->launch.queue};
    }
    launches_at_last_wait = launches;
    for (struct entry *entry = entries; entry < entries + used; entry++) {
        if (is_in_scope(entry, scope) && entry->number <= last)
            entry->is_pending = false;
    }
}

bool pending_has_event(const void *event)
{
    SCOPED_QUICK_LOCK(LOCK_PENDING);
    return entry_of_event(event) != NULL;
}

void pending_forget_event(const void *event)
{
    SCOPED_QUICK_LOCK(LOCK_PENDING);
    struct entry *entry = entry_of_event(event);
    if (entry)
        entry->launch.event = NULL;
}

/* One that is over a limit, or else the older: a queue stops at its first failure. */
static bool is_likelier(const struct entry *a, const struct entry *b)
{
    if (!a->launch.oversize != !b->launch.oversize)
        return a->launch.oversize != 0;
    return a->number < b->number;
}

/* Takes the likeliest suspect that is left, with all the launches of its kernel from its line. */
static bool take_suspect(struct launch_scope scope, struct entry *suspect, bool *has_blamed)
{
    SCOPED_QUICK_LOCK(LOCK_PENDING);
    const struct entry *likeliest = NULL;
    for (const struct entry *entry = entries; entry < entries + used; entry++) {
        if (!is_current(entry) || !is_in_scope(entry, scope))
            continue;
        *has_blamed |= entry->is_blamed;
        if (!entry->is_blamed && (!likeliest || is_likelier(entry, likeliest)))
            likeliest = entry;
    }
    if (!likeliest)
        return false;
    *suspect = *likeliest;
    suspect->count = 0;
    for (struct entry *entry = entries; entry < entries + used; entry++) {
        if (is_current(entry) && is_in_scope(entry, scope) && !entry->is_blamed &&
            entry->stack == suspect->stack &&
            entry->launch.kernel->name == suspect->launch.kernel->name) {
            entry->is_blamed = true;
            suspect->count += entry->count;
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
