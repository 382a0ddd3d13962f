/* For a kernel that cannot observe its group. Every global id still runs exactly once. */
#include "plan/strategy.h"

static bool applies(const struct plan_context *context, const struct kernel_analysis *analysis)
{
    return (analysis->is_forced || analysis->behaviour.dependence == DEPENDS_ON_NOTHING) &&
           context->limits.required[0] == 0;
}

static void plan_resize(const struct plan_context *context, const struct kernel_analysis *analysis,
                        struct plan *plan)
{
    (void)analysis;
    plan->takes_any_group = true;
    group_divide(context->ndrange.dimensions, context->extent.global, context->limits.items,
                 context->limit, plan->local);
}

const struct strategy strategy_resize = {ANY_EXCESS | UNEVEN_GROUPS | UNKNOWN_GROUPS,
                                         .applies = applies, .plan = plan_resize};
