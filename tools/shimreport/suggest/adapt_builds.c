/* Builds that the device's compiler rejects for something that the kernels can do without. */
#include "shimreport/analyse/findings.h"
#include "shimreport/suggest/suggestion.h"

#include <inttypes.h>

static bool is_adaptable(const struct error *error)
{
    return error_fact(error, "adaptable", 0) != 0;
}

static uint64_t source_of(const struct error *error)
{
    return (uint64_t)error_fact(error, "source", 0);
}

/* The program went on in another way, so it was only asking what the compiler takes. */
static bool is_probe(const struct error *error)
{
    return error->retried >= error->count;
}

/* With a `source` of 0, any will do. */
static const struct error *find_fatal(const struct report *report, uint64_t source)
{
    FOR_EACH (struct error, error, report->errors) {
        if (is_adaptable(error) && !is_probe(error) && (!source || source_of(error) == source))
            return error;
    }
    return NULL;
}

static void except_probes(struct suggestions *suggestions, const GPtrArray *errors)
{
    struct report *report = suggestions->report;
    FOR_EACH (struct error, error, errors) {
        uint64_t source = source_of(error);
        if (!is_adaptable(error) || !source || !is_probe(error) || find_fatal(report, source))
            continue;
        struct suggestion *rule = suggestion_add(
            suggestions,
            (struct suggestion){
                .name = pool_printf(report->pool, "leave the probe %016" PRIx64, source),
                .reason = "The program went on after this build failed, so it should still fail.",
                .fingerprint = source});
        suggestion_set(suggestions, rule, RULE_ADAPT_BUILDS, "no");
    }
}

/* The rule names no source, since a program that stops at one build has not shown its others. */
void suggest_adapt_builds(struct suggestions *suggestions)
{
    struct report *report = suggestions->report;
    const struct error *fatal = find_fatal(report, 0);
    if (!fatal)
        return;
    struct suggestion *rule = suggestion_add(
        suggestions,
        (struct suggestion){
            .name = "adapt builds",
            .reason = "The device's compiler rejected a build. This tries it again without what "
                      "the compiler lacks, where that changes no kernel's meaning.",
            .cures = findings_citing(report, fatal->stack)});
    suggestion_set(suggestions, rule, RULE_ADAPT_BUILDS, "yes");
    except_probes(suggestions, report->errors);
    except_probes(suggestions, report->suppressed_errors);
}
