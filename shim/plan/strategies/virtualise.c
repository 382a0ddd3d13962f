/*
 * For a kernel that reads its ids, but whose items do not cooperate. The program is rebuilt behind
 * a prelude whose macros send those calls to functions of the global id. The program's own text
 * does not change, so it is exact as long as the prelude's names mean nothing else to the program.
 */
#include "clc/builtins.h"
#include "plan/preludes.h"
#include "plan/strategy.h"

EMBED_TEXT(virtual_ids, "kernels/virtual_ids.cl");

static void *find_prelude(struct arena *scratch, struct arena *kept, const void *context)
{
    const char *names = arena_printf(scratch, "%s%s", builtin_words(BUILTIN_LOCAL_ID),
                                     builtin_words(BUILTIN_GROUP_ID));
    return prelude_of(scratch, kept, context, virtual_ids, "gpushim_", names);
}

static bool applies(const struct plan_context *context, const struct kernel_analysis *analysis)
{
    (void)context;
    return analysis->is_forced || analysis->behaviour.dependence <= DEPENDS_ON_IDS;
}

static void plan_virtualise(const struct plan_context *context,
                            const struct kernel_analysis *analysis, struct plan *plan)
{
    struct arena *arena = context->arena;
    const size_t *asked = context->ndrange.local;
    const char *prelude = strategy_recall(context, find_prelude);
    strategy_check_required_size(context, analysis);
    if (analysis->code.reused_id)
        arena_fail(arena, "a macro makes a string or another name of %s", analysis->code.reused_id);
    if (analysis->code.uses_line_numbers)
        preprocess_check_line_numbers(arena, context->compiler);
    plan->takes_any_group = true;
    group_divide(context->ndrange.dimensions, context->extent.global, context->limits.items,
                 context->limit, plan->local);
    plan->options = context->options;
    plan->source = context->source;
    plan->prelude = arena_printf(arena,
                                 "#define GPUSHIM_X %zu\n#define GPUSHIM_Y %zu\n"
                                 "#define GPUSHIM_Z %zu\n#define GPUSHIM_IS_EVEN %d\n%s#line 1\n",
                                 asked[0], asked[1], asked[2], context->ndrange.is_even, prelude);
}

const struct strategy strategy_virtualise = {ANY_EXCESS | UNEVEN_GROUPS, .rebuilds = true,
                                             .applies = applies, .plan = plan_virtualise};
