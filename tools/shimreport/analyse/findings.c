#include "shimreport/analyse/findings.h"

#include "base/base.h"

struct finding *finding_add(struct report *report, const char *type, enum severity severity,
                            const char *title, const char *advice)
{
    struct finding *finding = POOL_NEW(report->pool, struct finding);
    *finding = (struct finding){type, severity, title, pool_list(report->pool), advice};
    g_ptr_array_add(report->findings, finding);
    return finding;
}

void finding_cite(struct report *report, struct finding *finding, const struct stack *stack,
                  const char *text)
{
    struct evidence *evidence = POOL_NEW(report->pool, struct evidence);
    *evidence = (struct evidence){text, stack};
    g_ptr_array_add(finding->evidence, evidence);
}

static int worst_first(const void *a, const void *b)
{
    return -LARGER_FIRST((*(const struct finding *const *)a)->severity,
                         (*(const struct finding *const *)b)->severity);
}

void findings_collect(struct report *report)
{
    /* A cause comes before its effects: a growing leak, then the allocation that fails. */
    static void (*const finders[])(struct report *) = {
        find_misuse,          find_growing_leaks, find_refusals,      find_errors,
        find_unfreed_memory,  find_workarounds,   find_hidden_growth, find_other_leaks,
        find_repeated_builds, find_cpu_devices,   find_repairs,
    };
    for (size_t i = 0; i < COUNT_OF(finders); i++)
        finders[i](report);
    g_ptr_array_sort(report->findings, worst_first);
}
