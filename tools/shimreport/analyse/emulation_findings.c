/* Findings about what the shim did in place of a driver that lacks something. */
#include "shimreport/analyse/finders.h"
#include "shimreport/format.h"

static void find_emulated_functions(struct report *report)
{
    struct finding *finding = NULL;
    FOR_EACH (struct answer, answer, report->answers) {
        if (answer->kind != ANSWER_LACKED || answer->told[0] != LACK_EMULATED)
            continue;
        if (!finding)
            finding = finding_add(
                report, "emulated-call", SEVERITY_NOTE,
                "The driver lacks functions that the program calls, so the shim used others",
                "Keep the shim loaded. Without it the program crashes, or does not find them.");
        finding_cite(report, finding, NULL, answer->name);
    }
}

static void find_unsafe_order(struct report *report)
{
    const struct site *user_events = report_site_of(report, "clCreateUserEvent");
    FOR_EACH (struct influence, rule, report->influences) {
        if (!user_events || !g_str_has_prefix(rule->value, "in-order-queues ="))
            continue;
        struct finding *finding = finding_add(
            report, "in-order-with-user-events", SEVERITY_WASTE,
            "The program may hang: it makes user events, and its out-of-order queue runs in order",
            "A command that waits for a user event now holds up all later ones. The program must "
            "set that event before it waits for any of those. Results are not affected.");
        finding_cite(report, finding, user_events->stack, "A user event is made");
        finding_cite(report, finding, NULL,
                     pool_printf(report->pool, "The queue is in order because of %s",
                                 format_influence(report->pool, rule)));
        return;
    }
}

void find_emulations(struct report *report)
{
    find_unsafe_order(report);
    find_emulated_functions(report);
}
