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

void finding_add_sequel(struct report *report, struct finding *finding, const struct stack *stack,
                        const char *text)
{
    struct evidence *evidence = POOL_NEW(report->pool, struct evidence);
    *evidence = (struct evidence){text, stack, .is_consequence = true};
    g_ptr_array_add(finding->evidence, evidence);
}

void finding_add_consequence(struct report *report, struct finding *finding,
                             const struct stack *stack, const char *text)
{
    finding_add_sequel(report, finding, stack, pool_printf(report->pool, "As a result, %s", text));
}

void finding_put_first(struct report *report, struct finding *finding)
{
    g_ptr_array_remove(report->findings, finding);
    g_ptr_array_insert(report->findings, 0, finding);
}

struct finding *findings_first_cause(const struct report *report)
{
    FOR_EACH (struct finding, finding, report->findings) {
        /* A leak stops nothing until an allocation fails over it. */
        bool is_only_growing = strcmp(finding->type, "growing-leak") == 0 && !finding->is_error;
        if (finding->severity == SEVERITY_FAULT && !is_only_growing)
            return finding;
    }
    return NULL;
}

struct finding *findings_citing(const struct report *report, const struct stack *stack)
{
    FOR_EACH (struct finding, finding, report->findings) {
        FOR_EACH (struct evidence, evidence, finding->evidence) {
            if (evidence->stack == stack)
                return finding;
        }
    }
    return NULL;
}
