#include "shimreport/analyse/findings.h"

struct finding *finding_add(struct report *report, const char *type, enum severity severity,
                            const char *title, const char *advice)
{
    struct finding *finding = POOL_NEW(report->pool, struct finding);
    *finding = (struct finding){type, severity, title, pool_list(report->pool), .advice = advice};
    g_ptr_array_add(report->findings, finding);
    return finding;
}

void finding_cite(struct report *report, struct finding *finding, const struct stack *stack,
                  const char *text)
{
    struct evidence *evidence = POOL_NEW(report->pool, struct evidence);
    *evidence = (struct evidence){text, .stack = stack};
    g_ptr_array_add(finding->evidence, evidence);
}

void finding_add_consequence(struct report *report, struct finding *finding,
                             const struct stack *stack, const char *text)
{
    struct evidence *evidence = POOL_NEW(report->pool, struct evidence);
    *evidence = (struct evidence){pool_printf(report->pool, "As a result, %s", text), stack,
                                  .is_consequence = true};
    g_ptr_array_add(finding->evidence, evidence);
}
