#include "shimreport/analyse/site_growth.h"

#include "shimreport/format.h"

#include <math.h>

/* Shorter than this cannot be told from the noise of the trace's coarse clock. */
static const double shortest_measurable_seconds = 0.1;

bool window_is_chosen(const struct report *report)
{
    return report->window.since > 0 || report->window.until > 0 || report->window.last > 0;
}

struct growth_window window_in(const struct report *report, const struct process *process)
{
    const struct window *window = &report->window;
    return (struct growth_window){window->last > 0 ? process->seconds - window->last
                                                   : window->since,
                                  window->until > 0 ? window->until : INFINITY};
}

/* With no history: it holds about its most, and has been level for less time than it rose. */
static void judge_counters(const struct report *report, struct site *site)
{
    struct growth_window window = window_in(report, site->last_process);
    double most_seconds = site->last_process->seconds - site->level_seconds;
    site->is_outside_window =
        window_is_chosen(report) &&
        (most_seconds < window.from || most_seconds - site->rising_seconds > window.to);
    bool is_growing = !site->is_outside_window &&
                      site->references / site->process_count >= GROWTH_LEAST &&
                      site->references >= site->most_references - site->most_references / 4 &&
                      site->level_seconds <= MAX(site->rising_seconds, shortest_measurable_seconds);
    site->growth = is_growing ? GROWTH_STEADY : GROWTH_ONCE;
    if (is_growing && site->rising_seconds >= shortest_measurable_seconds) {
        site->per_second = (double)site->references / site->rising_seconds;
        site->bytes_per_second = (double)site->bytes / site->rising_seconds;
    }
}

static void judge_history(struct report *report, const struct site *site, struct history *history)
{
    struct growth_window window = window_in(report, history->process);
    struct growth_verdict *verdict = &history->verdict;
    *verdict =
        growth_judge((struct growth_history){history->spans, history->count, history->end}, window);
    /* What a process frees before its end was not kept until teardown. */
    bool is_at_end =
        history->process->state != PROCESS_RUNNING && window.to >= history->process->seconds;
    verdict->is_growing &= is_at_end || verdict->after >= verdict->floor / 2;
    if (verdict->is_blurred && !verdict->is_growing)
        report->window_problem = pool_printf(
            report->pool,
            "The history of %s has too little detail for this window. Choose a longer one.",
            format_place(report->pool, site->stack));
}

static uint64_t saturated(double value)
{
    return (uint64_t)MIN(value + 0.5, 0x1p62);
}

/* Adds what a growing site has released since it reached its height. */
static void restore(struct site *before, const struct history *history)
{
    uint32_t held = history->spans[history->count - 1].held;
    uint32_t freed = history->verdict.reached - MIN(held, history->verdict.reached);
    before->references += freed;
    before->objects += saturated(freed * history->objects_each);
    before->bytes += saturated(freed * history->bytes_each);
}

static struct site *judge_histories(struct report *report, struct site *site)
{
    site->is_outside_window = window_is_chosen(report);
    FOR_EACH (struct history, history, site->histories) {
        const struct growth_verdict *verdict = &history->verdict;
        judge_history(report, site, history);
        site->is_outside_window &= !verdict->is_growing && verdict->after <= verdict->before;
        if (verdict->is_growing) {
            site->growth = GROWTH_STEADY;
            site->per_second += verdict->per_second;
            site->bytes_per_second += verdict->per_second * history->bytes_each;
        }
    }
    struct site before = *site;
    FOR_EACH (const struct history, history, site->histories) {
        if (history->verdict.is_growing)
            restore(&before, history);
    }
    if (site->references >= before.references - before.references / 4)
        return site;
    before.was_freed_late = before.is_before_exit = true;
    return pool_keep(report->pool, g_memdup2(&before, sizeof before), g_free);
}

struct site *site_judge_growth(struct report *report, struct site *site)
{
    if (site->histories)
        site = judge_histories(report, site);
    else
        judge_counters(report, site);
    return site->references > 0 || site->objects > 0 ? site : NULL;
}

static const char *format_window(const struct report *report)
{
    struct pool *pool = report->pool;
    const struct window *window = &report->window;
    if (window->last > 0)
        return pool_printf(pool, "the last %s of work", format_duration(pool, window->last));
    return pool_printf(pool, "the time from %s to %s", format_duration(pool, window->since),
                       window->until > 0 ? format_duration(pool, window->until) : "the end");
}

void window_describe(struct report *report)
{
    if (!window_is_chosen(report))
        return;
    double longest = 0;
    FOR_EACH (const struct process, process, report->processes) {
        longest = MAX(longest, process->seconds);
        if (process->seconds > 0 && process->work_calls == 0)
            report_warn(report,
                        "%s is from an older shim, which kept no history. A window shows only "
                        "which of its sites reached their height in it.",
                        process->path);
    }
    if (report->window.since > longest)
        report->window_problem =
            pool_printf(report->pool, "The window begins at %s, but the last GPU work was at %s.",
                        format_duration(report->pool, report->window.since),
                        format_duration(report->pool, longest));
    report_warn(report, "Leaks were judged only over %s.", format_window(report));
    if (report->window_problem)
        report_warn(report, "%s", report->window_problem);
}
