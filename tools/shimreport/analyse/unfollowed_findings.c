/* The finding that the program did things which the shim cannot account for. */
#include "shimreport/analyse/finders.h"
#include "shimreport/format.h"

void find_unfollowed_calls(struct report *report)
{
    struct pool *pool = report->pool;
    uint64_t count = 0;
    FOR_EACH (struct unfollowed, call, report->unfollowed)
        count += call->count;
    if (count == 0)
        return;
    const struct unfollowed *first = report->unfollowed->pdata[0];
    struct finding *finding = finding_add(
        report, "unfollowed-calls", SEVERITY_WASTE,
        pool_printf(pool, "The program made %s that gpushim does not follow, such as %s",
                    format_count(pool, count, "call", "calls"), first->call),
        "They ran unchanged. What they made, freed or launched is missing from this report.");
    FOR_EACH (struct unfollowed, call, report->unfollowed)
        finding_cite(report, finding, call->stack,
                     pool_printf(pool, "%s, %s", call->call,
                                 format_count(pool, call->count, "time", "times")));
}
