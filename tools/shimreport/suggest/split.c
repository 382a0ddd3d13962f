/* Launches that were in flight when their queue failed, as it does when a watchdog stops one. */
#include "shimreport/analyse/findings.h"
#include "shimreport/suggest/suggestion.h"

#include <inttypes.h>

enum {
    FIRST_PARTS = 8,
    GROWTH = 8,
    MOST_PARTS = 32768,
};

/* What became of the rule that asked to split a kernel in this run. */
struct attempt {
    uint64_t parts;               /* 0 if there was none */
    const struct repair *refusal; /* NULL if it was split */
};

static struct attempt attempt_for(const struct report *report, const char *kernel)
{
    struct attempt attempt = {0};
    FOR_EACH (struct repair, repair, report->repairs) {
        const char *words = repair->kernel == kernel && repair->problem
                                ? strstr(repair->problem, TRACE_SPLIT_PROBLEM)
                                : NULL;
        uint64_t parts =
            words ? g_ascii_strtoull(words + strlen(TRACE_SPLIT_PROBLEM), NULL, 10) : 0;
        attempt.parts = MAX(attempt.parts, parts);
        if (words && !repair->strategy)
            attempt.refusal = repair;
    }
    return attempt;
}

static struct suggestion *add(struct suggestions *suggestions, const struct suspect *suspect,
                              const char *verb, struct suggestion model)
{
    model.name = pool_printf(suggestions->report->pool, "%s %s", verb, suspect->kernel);
    model.kernel = suspect->kernel;
    return suggestion_add(suggestions, model);
}

static void suggest_parts(struct suggestions *suggestions, const struct suspect *suspect,
                          uint64_t tried)
{
    struct pool *pool = suggestions->report->pool;
    const char *reason = pool_printf(
        pool, "%s was in flight when its queue failed%s. If a watchdog stopped it, %s cure that.",
        suspect->kernel, tried ? pool_printf(pool, ", even in %" PRIu64 " parts", tried) : "",
        tried ? "still shorter launches may" : "shorter launches");
    struct suggestion *rule =
        add(suggestions, suspect, "split",
            (struct suggestion){.reason = reason,
                                .cures = findings_citing(suggestions->report, suspect->stack)});
    suggestion_set(suggestions, rule, RULE_SPLIT,
                   pool_printf(pool, "%" PRIu64, tried ? tried * GROWTH : FIRST_PARTS));
}

static void suggest_forcing(struct suggestions *suggestions, const struct suspect *suspect,
                            const struct repair *refusal)
{
    const char *reason = pool_printf(
        suggestions->report->pool,
        "%s was not split: %s. This rule is unproven. Use it only if no group waits for another, "
        "and if the code that the shim cannot read uses no id of the launch but get_global_id.",
        suspect->kernel, refusal->reason ? refusal->reason : "?");
    struct suggestion *rule = add(suggestions, suspect, "force a split of",
                                  (struct suggestion){.reason = reason, .is_optional = true});
    suggestion_set(suggestions, rule, RULE_FORCE, "split");
}

static void suggest_for(struct suggestions *suggestions, const struct suspect *suspect)
{
    struct attempt attempt = attempt_for(suggestions->report, suspect->kernel);
    if (attempt.refusal)
        suggest_forcing(suggestions, suspect, attempt.refusal);
    else if (suspect->groups > MAX(attempt.parts, 1) && attempt.parts < MOST_PARTS)
        suggest_parts(suggestions, suspect, attempt.parts);
    else
        add(suggestions, suspect, "no more parts of",
            (struct suggestion){.reason = pool_printf(
                                    suggestions->report->pool,
                                    "%s was in flight when its queue failed, but shorter launches "
                                    "are not to be had. Give each group less work, or look for "
                                    "an access outside a buffer.",
                                    suspect->kernel)});
}

void suggest_split(struct suggestions *suggestions)
{
    FOR_EACH (struct suspect, suspect, suggestions->report->suspects)
        suggest_for(suggestions, suspect);
}
