/* An out-of-order queue that was refused, where the program did not then ask for another. */
#include "shimreport/analyse/findings.h"
#include "shimreport/suggest/suggestion.h"

void suggest_in_order(struct suggestions *suggestions)
{
    struct report *report = suggestions->report;
    bool has_user_events = report_site_of(report, "clCreateUserEvent") != NULL;
    const char *const warning =
        "An in-order queue is not proven safe here, because the program makes user events. It will "
        "hang if it waits for a later command before it sets such an event.";
    if (has_user_events && suggestions_in_force(suggestions, RULE_IN_ORDER_QUEUES))
        suggestion_add(suggestions, (struct suggestion){"user events", .reason = warning});
    FOR_EACH (struct error, error, report->errors) {
        if (g_strcmp0(error->subject, TRACE_OUT_OF_ORDER_QUEUE) != 0 || error->is_recovered)
            continue;
        struct suggestion *rule = suggestion_add(
            suggestions,
            (struct suggestion){
                .name = "in-order queues",
                .reason = has_user_events ? warning
                                          : "The device refused an out-of-order queue. One that "
                                            "runs its commands in order gives the same results.",
                .is_optional = has_user_events,
                .cures = findings_citing(report, error->stack)});
        suggestion_set(suggestions, rule, RULE_IN_ORDER_QUEUES, "yes");
    }
}
