/* Functions that the program looked up or linked, and that its OpenCL library does not have. */
#include "shimreport/analyse/findings.h"
#include "shimreport/suggest/suggestion.h"

/* A linked function fails when it is called. */
static const struct error *failed_call(const struct report *report, const char *function)
{
    FOR_EACH (struct error, error, report->errors) {
        if (error->call == function)
            return error;
    }
    return NULL;
}

/* A program that found another way has no need of it. Returns whether this one has. */
static bool suggest_offer(struct suggestions *suggestions, const char *function, bool is_emulated)
{
    struct report *report = suggestions->report;
    const struct error *error = failed_call(report, function);
    if (error && error->is_recovered)
        return false;
    struct finding *finding =
        error ? findings_citing(report, error->stack) : suggestions_giving_up(suggestions);
    if (!finding)
        return false;
    struct suggestion *rule = suggestion_add(
        suggestions,
        (struct suggestion){
            .name = pool_printf(report->pool, "offer %s", function),
            .reason = is_emulated ? "The OpenCL library lacks this function, and the shim can make "
                                    "it from older ones."
                                  : "The OpenCL library lacks this function. This helps a program "
                                    "that only looks it up: a call to it will fail.",
            .is_for_any_device = true,
            .cures = finding});
    suggestion_set(suggestions, rule, RULE_OFFER_FUNCTIONS, function);
    return true;
}

static bool suggest_each(struct suggestions *suggestions, bool is_emulated)
{
    bool has_suggested = false;
    FOR_EACH (struct answer, lack, suggestions->report->answers) {
        if (lack->kind == ANSWER_LACKED && lack->told[0] == LACK_NOT_OFFERED &&
            (lack->told[1] != 0) == is_emulated)
            has_suggested |= suggest_offer(suggestions, lack->name, is_emulated);
    }
    return has_suggested;
}

/* A function that only fails could lead a program off a path that works, so those come second. */
void suggest_functions(struct suggestions *suggestions)
{
    if (!suggest_each(suggestions, true))
        suggest_each(suggestions, false);
}
