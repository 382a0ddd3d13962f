#include "shimreport/analyse/analyse.h"

#include "shimreport/analyse/build_costs.h"
#include "shimreport/analyse/causes.h"
#include "shimreport/analyse/distinguish.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/analyse/finders.h"
#include "shimreport/analyse/site_growth.h"
#include "shimreport/analyse/suppress.h"
#include "shimreport/format.h"
#include "shimreport/lead.h"
#include "shimreport/suggest/suggest.h"

enum {
    MOST_PEAK_HOLDERS = 50,
};

static int worst_leak_first(const void *first, const void *second)
{
    const struct site *a = *(const struct site *const *)first;
    const struct site *b = *(const struct site *const *)second;
    if (a->growth != b->growth)
        return LARGER_FIRST(a->growth == GROWTH_STEADY, b->growth == GROWTH_STEADY);
    return a->bytes != b->bytes ? LARGER_FIRST(a->bytes, b->bytes)
                                : LARGER_FIRST(a->references, b->references);
}

static int largest_at_peak_first(const void *a, const void *b)
{
    return LARGER_FIRST((*(const struct site *const *)a)->bytes_at_peak,
                        (*(const struct site *const *)b)->bytes_at_peak);
}

static int busiest_kernel_first(const void *first, const void *second)
{
    const struct kernel *a = *(const struct kernel *const *)first;
    const struct kernel *b = *(const struct kernel *const *)second;
    if (a->refused == b->refused && a->device_seconds != b->device_seconds)
        return LARGER_FIRST(a->device_seconds, b->device_seconds);
    return a->refused != b->refused ? LARGER_FIRST(a->refused, b->refused)
                                    : LARGER_FIRST(a->launches, b->launches);
}

/*
 * Python frees its objects as it exits, but multiprocessing ends a forked worker without that. What
 * was made through ctypes, or by the user's own native code, has no object that would free it.
 */
static bool is_workers_table(const struct site *leak)
{
    const struct stack *stack = leak->stack;
    bool is_in_worker = false;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++)
        is_in_worker |= frame->file && g_str_has_suffix(frame->file, "/multiprocessing/process.py");
    return is_in_worker && leak->growth == GROWTH_ONCE &&
           leak->references == leak->references_at_bare_exit && !frame_is_users(stack->frames) &&
           !frame_is_foreign_call(stack->frames);
}

static void judge_site(struct report *report, const struct sections *suppressions,
                       struct site *site)
{
    struct kind_total *total = &report->totals[site->kind];
    total->made += site->is_retain ? 0 : site->made;
    total->objects += site->objects;
    total->bytes += site->bytes;
    if (site->bytes_at_peak > 0)
        g_ptr_array_add(report->peak_holders, site);
    struct site *leak = site_judge_growth(report, site);
    if (!leak)
        return;
    total->bytes_freed_late += leak->bytes - site->bytes;
    leak->is_workers_table = is_workers_table(leak);
    suppress_leak(suppressions, report, leak);
    total->suppressed += leak->suppressed_by ? site->objects : 0;
    g_ptr_array_add(leak->suppressed_by ? report->suppressed_leaks : report->leaks, leak);
}

static void judge_errors(struct report *report, const struct sections *suppressions)
{
    GPtrArray *all = report->errors;
    report->errors = pool_list(report->pool);
    FOR_EACH (struct error, error, all) {
        const struct section *entry = suppression_of_error(suppressions, report, error);
        error->suppressed_by = entry ? pool_string(report->pool, entry->name) : NULL;
        explain_error(report, error);
        g_ptr_array_add(entry ? report->suppressed_errors : report->errors, error);
    }
    causes_trace(report);
}

static void warn_of_merging(struct report *report)
{
    uint64_t made = 0;
    uint64_t held = 0;
    FOR_EACH (struct site, site, report->sites) {
        made += site->stack->count == 0 && !site->is_retain ? site->made : 0;
        held += site->stack->count == 0 ? site->objects : 0;
    }
    report_warn(
        report,
        "The limit on call sites was reached, so later ones were merged under \"an unrecorded "
        "place\": %s, with %s still held. Totals are right. GPUSHIM_MAX_SITES raises the limit.",
        format_count(report->pool, made, "object", "objects"), format_number(report->pool, held));
}

void analyse(struct report *report, const struct sections *suppressions)
{
    FOR_EACH (struct site, site, report->sites)
        judge_site(report, suppressions, site);
    window_describe(report);
    judge_errors(report, suppressions);
    g_ptr_array_sort(report->leaks, worst_leak_first);
    g_ptr_array_sort(report->suppressed_leaks, worst_leak_first);
    g_ptr_array_sort(report->peak_holders, largest_at_peak_first);
    g_ptr_array_set_size(report->peak_holders,
                         (gint)MIN(report->peak_holders->len, MOST_PEAK_HOLDERS));
    g_ptr_array_sort(report->kernels, busiest_kernel_first);
    build_costs_judge(report);
    if (report->has_merged_sites)
        warn_of_merging(report);
    distinguish_places(report);
    findings_collect(report);
    suggestions_advise(report);
}
