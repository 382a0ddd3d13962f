/* Runs that spend long in the compiler, or that compile one program again and again. */
#include "shimreport/format.h"
#include "shimreport/suggest/suggestion.h"

void suggest_build_cache(struct suggestions *suggestions)
{
    struct report *report = suggestions->report;
    if (report->cacheable_seconds <= 0)
        return;
    struct suggestion *rule = suggestion_add(
        suggestions,
        (struct suggestion){
            .name = "keep compiled programs",
            .reason = pool_printf(report->pool,
                                  "The run spent %s compiling programs that the build cache can "
                                  "keep. With this, each is compiled only once.",
                                  format_duration(report->pool, report->cacheable_seconds))});
    suggestion_set(suggestions, rule, RULE_BUILD_CACHE, "yes");
}
