/* What shimreport verify has found against a run's repairs. */
#include "shimreport/analyse/finders.h"

void find_wrong_results(struct report *report)
{
    FOR_EACH (struct repair, repair, report->repairs) {
        const struct verification *known = &repair->verification;
        enum verdict_kind worst = MAX(known->repair, known->board);
        if (worst < VERDICT_UNCLEAR)
            continue;
        const char *fault = known->repair == VERDICT_DIFFERENT
                                ? "a wrong result, because of its repair"
                            : worst == VERDICT_DIFFERENT ? "a wrong result on the device"
                                                         : "a result that may be wrong";
        struct finding *finding =
            finding_add(report, "wrong-result", SEVERITY_FAULT,
                        pool_printf(report->pool, "%s gave %s", repair->kernel, fault),
                        "shimreport verify names the element that differs, and says what to do.");
        finding->is_error = true;
        finding_cite(report, finding, NULL,
                     pool_printf(report->pool, "It was repaired by %s on %s, and captured with %s",
                                 repair->strategy, repair->device, known->trace));
    }
}
