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
