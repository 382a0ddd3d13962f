#include "plan/strategy.h"

struct preprocessed strategy_preprocess(struct arena *scratch, const struct plan_context *context)
{
    return analysis_preprocess(scratch, context->analysis, context->source, context->options,
                               context->compiler);
}

void *strategy_recall(const struct plan_context *context, fact_finder *find)
{
    return analysis_recall(context->arena, context->analysis, find, context);
}

void strategy_check_required_size(const struct plan_context *context,
                                  const struct kernel_analysis *analysis)
{
    if (analysis->code.misused_name)
        arena_fail(context->arena, "it has its own meaning for %s", analysis->code.misused_name);
}

void strategy_check_can_rebuild(const struct plan_context *context,
                                const struct kernel_analysis *analysis)
{
    if (!context->source)
        arena_fail(context->arena, "%s", context->why_no_source);
    if (context->why_no_rebuild)
        arena_fail(context->arena, "%s", context->why_no_rebuild);
    if (analysis->behaviour.has_state)
        arena_fail(context->arena, "its program has variables that a rebuilt copy would not share");
    /* The compiler may then take every group for a whole one, so OpenCL defines no result. */
    if (!context->ndrange.is_even && strstr(context->options, "-cl-uniform-work-group-size"))
        arena_fail(context->arena, "it was built with -cl-uniform-work-group-size");
}

bool strategy_only_splits(const struct plan_context *context)
{
    return context->parts > 0 && context->ndrange.has_local &&
           ndrange_violation(&context->ndrange, &context->limits) == VIOLATION_NONE &&
           group_size(context->ndrange.local) <= context->limit;
}
