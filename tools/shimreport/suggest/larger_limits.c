/*
 * A program that read a limit on groups and then gave up. The trace cannot show which size it
 * wanted, so the rule reports what desktop GPUs allow, which is what programs are written for.
 */
#include "shimreport/suggest/suggestion.h"
#include "shimreport/verdict.h"

#include <inttypes.h>

enum {
    DESKTOP_LIMIT = 1024,
    /* Few programs insist on more, so above this only a clear sign of giving up counts. */
    COMMON_LIMIT = 256,
};

static bool is_group_limit(const struct answer *answer)
{
    return answer->kind == ANSWER_KERNEL_LIMIT ||
           (answer->kind == ANSWER_DEVICE_LIMIT && strstr(answer->name, "_MAX_WORK_"));
}

/* One that only lists the devices also launches nothing, but it makes no context and ends well. */
static bool has_given_up(const struct suggestions *suggestions)
{
    bool has_tried = suggestions->report->devices->len > 0;
    FOR_EACH (struct process, process, suggestions->report->processes)
        has_tried |= !process_ended_well(process);
    FOR_EACH (struct suggestion, other, suggestions->list) {
        if (!other->is_optional && other->cures)
            return false;
    }
    return has_tried && suggestions_giving_up(suggestions);
}

void suggest_larger_limits(struct suggestions *suggestions)
{
    struct report *report = suggestions->report;
    uint64_t least = UINT64_MAX;
    uint64_t wanted = DESKTOP_LIMIT;
    FOR_EACH (struct answer, answer, report->answers)
        least = is_group_limit(answer) ? MIN(least, answer->told[0]) : least;
    /* A program may also expect a kernel to allow all that its device does. */
    FOR_EACH (struct device, device, report->devices)
        wanted = least >= DESKTOP_LIMIT ? MAX(wanted, device->max_work_group) : wanted;
    bool is_needed = has_given_up(suggestions);
    if (least >= (is_needed ? wanted : COMMON_LIMIT))
        return;
    struct suggestion *rule = suggestion_add(
        suggestions,
        (struct suggestion){.name = "larger groups",
                            .reason = pool_printf(
                                report->pool,
                                "The program was told that groups may have %" PRIu64
                                " work-items%s it hears of a larger limit, and the shim repairs "
                                "what it then launches.",
                                least,
                                is_needed
                                    ? ", and it may have given up over that. With this rule"
                                    : ". Use this rule if it left out some work for that reason:"),
                            .is_optional = !is_needed,
                            .cures = suggestions_giving_up(suggestions)});
    suggestion_set(suggestions, rule, RULE_REPORT_WORK_GROUP,
                   pool_printf(report->pool, "%" PRIu64, wanted));
}
