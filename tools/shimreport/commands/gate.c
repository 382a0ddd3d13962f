#include "shimreport/commands/gate.h"

#include "base/base.h"
#include "shimreport/render/terminal.h"
#include "shimreport/verdict.h"

static unsigned condition_named(const char *word)
{
    static const struct {
        const char *name;
        unsigned condition;
    } conditions[] = {
        {"leaks", FAIL_ON_LEAKS}, {"errors", FAIL_ON_ERRORS}, {"unseen", FAIL_ON_UNSEEN}};
    for (size_t i = 0; i < COUNT_OF(conditions); i++) {
        if (same_word(word, conditions[i].name))
            return conditions[i].condition;
    }
    return 0;
}

bool gate_parse(const char *list, unsigned *gate)
{
    g_auto(GStrv) words = g_strsplit(*list ? list : ",", ",", 0);
    for (char **word = words; *word; word++) {
        unsigned condition = condition_named(g_strstrip(*word));
        if (!condition) {
            print_error("--fail-on takes any of leaks, errors and unseen, not \"%s\"", *word);
            return false;
        }
        *gate |= condition;
    }
    return true;
}

enum exit_status gate_judge(unsigned gate, const struct report *report)
{
    if (gate && report->partial_trace) {
        print_error("--fail-on cannot judge this run, because %s is cut, damaged or missing, or "
                    "lacks calls",
                    report->partial_trace);
        return STATUS_TROUBLE;
    }
    if (((gate & FAIL_ON_LEAKS) && report_has_leaks(report)) ||
        ((gate & FAIL_ON_ERRORS) && report_has_errors(report)) ||
        ((gate & FAIL_ON_UNSEEN) && report_work(report) == WORK_NO_CALL))
        return STATUS_FINDING;
    if ((gate & FAIL_ON_LEAKS) && report->window_problem) {
        print_error("--fail-on cannot judge leaks. %s", report->window_problem);
        return STATUS_TROUBLE;
    }
    return STATUS_FINE;
}
