/* The part of the JSON that shows each site over time. */
#include "shimreport/analyse/site_growth.h"
#include "shimreport/format.h"
#include "shimreport/render/views.h"

enum {
    HISTORIES_SHOWN = 100
};

static json_t *of_moment(struct trace_moment moment)
{
    return json_pack("{sf sf}", "seconds", (double)moment.seconds, "calls", (double)moment.calls);
}

static json_t *of_count(const struct trace_span *span, uint32_t count)
{
    return span->high > 0 ? json_integer(count) : json_null();
}

static json_t *of_window(const struct report *report, const struct history *history)
{
    struct growth_window window = window_in(report, history->process);
    if (!window_is_chosen(report))
        return json_null();
    return json_pack("{sf sf}", "since", CLAMP(window.from, 0, history->end.seconds), "until",
                     MIN(window.to, history->end.seconds));
}

static json_t *of_history(const struct report *report, const struct history *history)
{
    const struct site *site = history->site;
    json_t *spans = json_array();
    for (const struct trace_span *span = history->spans; span < history->spans + history->count;
         span++)
        json_array_append_new(
            spans, json_pack("{so so so so sI}", "first", of_moment(span->first), "last",
                             of_moment(span->last), "low", of_count(span, span->low), "high",
                             of_count(span, span->high), "held", (json_int_t)span->held));
    const struct growth_verdict *verdict = &history->verdict;
    bool has_rate = verdict->is_growing && verdict->per_second > 0;
    return json_pack("{ss ss ss sI sb so sf so so so}", "kind", trace_kind_id(site->kind), "call",
                     site->call, "place", format_place(report->pool, site->stack), "pid",
                     (json_int_t)history->process->pid, "growing", verdict->is_growing,
                     "per_second", has_rate ? json_real(verdict->per_second) : json_null(),
                     "bytes_each", history->bytes_each, "end", of_moment(history->end), "window",
                     of_window(report, history), "spans", spans);
}

static int growing_then_largest(const void *first, const void *second)
{
    const struct history *a = *(const struct history *const *)first;
    const struct history *b = *(const struct history *const *)second;
    if (a->verdict.is_growing != b->verdict.is_growing)
        return LARGER_FIRST(a->verdict.is_growing, b->verdict.is_growing);
    return LARGER_FIRST((double)a->site->most_references * (a->bytes_each + 1),
                        (double)b->site->most_references * (b->bytes_each + 1));
}

json_t *json_of_histories(const struct report *report)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    FOR_EACH (struct site, site, report->sites) {
        if (site->histories)
            g_ptr_array_extend(all, site->histories, NULL, NULL);
    }
    g_ptr_array_sort(all, growing_then_largest);
    json_t *list = json_array();
    for (guint i = 0; i < MIN(all->len, HISTORIES_SHOWN); i++)
        json_array_append_new(list, of_history(report, all->pdata[i]));
    return list;
}
