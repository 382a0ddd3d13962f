/* Launches that the driver accepted although they broke one of its own limits. */
#include "shimreport/analyse/finders.h"
#include "shimreport/format.h"

/* Where one is known to have failed, that failure is the finding, and it gives the excess. */
static GHashTable *places_of_late_failures(const struct report *report)
{
    GHashTable *places = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct error, error, report->errors) {
        const struct diagnosed *diagnosis = error->diagnosis;
        if (diagnosis && diagnosis->lateness == LATE && diagnosis->clues->len > 0) {
            const struct evidence *likeliest = diagnosis->clues->pdata[0];
            g_hash_table_insert(places, (void *)likeliest->stack, (char *)diagnosis->cause);
        }
    }
    return places;
}

void find_oversize_launches(struct report *report)
{
    struct pool *pool = report->pool;
    g_autoptr(GHashTable) failed = places_of_late_failures(report);
    GHashTable *findings = pool_table(pool);
    FOR_EACH (struct oversize, oversize, report->oversizes) {
        const char *excess = oversize->excess ? oversize->excess : "is over a limit";
        const char *failure = g_hash_table_lookup(failed, oversize->stack);
        if (failure && strstr(failure, oversize->kernel) && strstr(failure, excess))
            continue;
        const char *title = pool_printf(pool, TRACE_OVERSIZE_TITLE, oversize->kernel, excess);
        struct finding *finding = g_hash_table_lookup(findings, title);
        if (!finding) {
            finding =
                finding_add(report, "oversize-launch", SEVERITY_FAULT, title, oversize->advice);
            finding->is_error = true;
            g_hash_table_insert(findings, (char *)title, finding);
        }
        finding_cite(
            report, finding, oversize->stack,
            pool_printf(pool, "Accepted %s", format_count(pool, oversize->count, "time", "times")));
    }
}
