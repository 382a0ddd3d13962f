/* A program that gave up because the OpenCL library has another name on this machine. */
#include "shimreport/suggest/suggestion.h"

/* There is no such finding if the program went on to another name. Only its first try is needed. */
void suggest_supply_library(struct suggestions *suggestions)
{
    struct finding *finding = suggestions_finding(suggestions, "no-library");
    FOR_EACH (struct answer, answer, suggestions->report->answers) {
        if (!finding || answer->kind != ANSWER_NO_LIBRARY)
            continue;
        struct suggestion *rule = suggestion_add(
            suggestions,
            (struct suggestion){
                .name = "supply the OpenCL library",
                .reason = "The program opened the OpenCL library under a name that this machine "
                          "does not have. This gives it the one that is installed.",
                .is_for_any_device = true,
                .cures = finding});
        suggestion_set(suggestions, rule, RULE_SUPPLY_LIBRARY, answer->name);
        return;
    }
}
