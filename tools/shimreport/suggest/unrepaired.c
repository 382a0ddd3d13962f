/* Launches that the shim declined. Only a reader of the kernel can tell if these rules are exact.
 */
#include "shimreport/format.h"
#include "shimreport/suggest/suggestion.h"
#include "shimreport/verdict.h"

static void suggest_for(struct suggestions *suggestions, const struct repair *launch)
{
    struct pool *pool = suggestions->report->pool;
    const char *condition = launch->fingerprint
                                ? "a -D macro carries its size, and any size gives the same result"
                                : "you know that it cannot see its work-group";
    struct suggestion *rule = suggestion_add(
        suggestions,
        (struct suggestion){
            .name = pool_printf(pool, "repair %s", launch->kernel),
            .reason = pool_printf(pool,
                                  "%s asks for %s and was not repaired: %s. This rule is unproven. "
                                  "Use it only if %s.",
                                  launch->kernel, format_sizes(pool, launch->requested),
                                  launch->reason ? launch->reason : "?", condition),
            .is_optional = true,
            .device = launch->device,
            .kernel = launch->kernel,
            .fingerprint = launch->fingerprint});
    if (rule->fingerprint) {
        suggestion_set(suggestions, rule, RULE_GROUP_SIZE, "MACRO");
        suggestion_set(suggestions, rule, RULE_KEEP, "groups");
    } else {
        suggestion_set(suggestions, rule, RULE_FORCE, "resize");
    }
}

void suggest_unrepaired(struct suggestions *suggestions)
{
    FOR_EACH (struct repair, repair, suggestions->report->repairs) {
        if (!repair->strategy && !repair_is_only_split(repair))
            suggest_for(suggestions, repair);
    }
}
