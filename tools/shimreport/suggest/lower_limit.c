/* Launches that are too large because the program took the device's limit for its kernel's. */
#include "shimreport/suggest/suggestion.h"

#include <inttypes.h>

static bool is_over_limit(const struct repair *repair)
{
    const uint64_t *sizes = repair->requested;
    return repair->limit > 0 && sizes[0] * MAX(sizes[1], 1) * MAX(sizes[2], 1) > repair->limit;
}

static void suggest_for(struct suggestions *suggestions, const struct device *device)
{
    struct report *report = suggestions->report;
    uint64_t limit = UINT64_MAX;
    bool all_are_repaired = true;
    FOR_EACH (struct repair, repair, report->repairs) {
        if (repair->device == device->name && is_over_limit(repair)) {
            limit = MIN(limit, repair->limit);
            all_are_repaired &= repair->strategy != NULL;
        }
    }
    if (limit >= device->max_work_group)
        return;
    struct suggestion *rule = suggestion_add(
        suggestions,
        (struct suggestion){
            .name = pool_printf(report->pool, "groups of %" PRIu64 " on %s", limit, device->name),
            .reason = all_are_repaired
                          ? "This is not needed, since the launches were repaired. A program that "
                            "asks the device for its limit would need no repairs with it."
                          : "This prevents the refusals where the program asks the device for its "
                            "limit. It can slow other kernels, and a library with fixed sizes, "
                            "such as CLBlast, may give up.",
            .is_optional = all_are_repaired,
            .device = device->name});
    suggestion_set(suggestions, rule, RULE_MAX_WORK_GROUP,
                   pool_printf(report->pool, "%" PRIu64, limit));
}

void suggest_lower_limit(struct suggestions *suggestions)
{
    if (suggestions_in_force(suggestions, RULE_REPORT_WORK_GROUP))
        return;
    FOR_EACH (struct device, device, suggestions->report->devices)
        suggest_for(suggestions, device);
}
