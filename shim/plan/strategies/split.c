/*
 * For a launch that a rule says is too long for the driver's watchdog. OpenCL promises no order
 * among groups, so running some of them after the others keeps the result.
 *
 * What is split is the launch that would otherwise reach the driver. That is the program's own
 * with this strategy. With any other it is the repair, whose ids then rest on those of
 * whole_ids.cl.
 */
#include "clc/builtins.h"
#include "plan/preludes.h"
#include "plan/strategy.h"

EMBED_TEXT(whole_ids, "kernels/whole_ids.cl");

static void *find_prelude(struct arena *scratch, struct arena *kept, const void *context)
{
    return prelude_of(scratch, kept, context, whole_ids, "gpushim_whole_",
                      BUILTINS_OF_THE_WHOLE_LAUNCH);
}

static const char *define_sizes(struct arena *arena, const char *name,
                                const size_t sizes[DIMENSIONS])
{
    return arena_printf(arena,
                        "#define %s(d) ((size_t)((d) == 0 ? %zuU : (d) == 1 ? %zuU : %zuU))\n",
                        name, sizes[0], sizes[1], sizes[2]);
}

static void restore_whole_ids(const struct plan_context *context,
                              const struct kernel_analysis *analysis, struct plan *plan)
{
    struct arena *arena = context->arena;
    strategy_check_can_rebuild(context, analysis);
    const char *prelude = strategy_recall(context, find_prelude);
    if (analysis->code.reused_launch_id)
        arena_fail(arena, "a macro makes a string or another name of %s",
                   analysis->code.reused_launch_id);
    if (analysis->code.uses_line_numbers)
        preprocess_check_line_numbers(arena, context->compiler);
    struct launch_extent whole = context->extent;
    for (size_t i = 0; plan->keeps_groups && i < DIMENSIONS; i++)
        whole.global[i] = group_count(whole.global[i], context->ndrange.local[i]) * plan->local[i];
    plan->prelude =
        arena_printf(arena, "%s%s%s%s", define_sizes(arena, "GPUSHIM_OFFSET", whole.offset),
                     define_sizes(arena, "GPUSHIM_GLOBAL", whole.global), prelude,
                     plan->prelude ? plan->prelude : "#line 1\n");
    plan->needs_extent = true;
    if (!plan->source) {
        plan->source = context->source;
        plan->options = context->options;
    }
}

void strategy_split_plan(const struct plan_context *context, const struct kernel_analysis *analysis,
                         struct plan *plan)
{
    const struct behaviour *behaviour = &analysis->behaviour;
    bool is_unknown = behaviour->dependence == DEPENDENCE_UNKNOWN;
    bool is_vouched_for =
        analysis->is_forced && rules_list(context->rules, &context->subject, RULE_FORCE, "split");
    if (!context->has_offsets)
        arena_fail(context->arena, "OpenCL 1.0 has no global offsets, which its parts need");
    if (is_unknown && !is_vouched_for)
        arena_fail(context->arena, "%s", behaviour->evidence);
    if (behaviour->polls && !is_vouched_for)
        arena_fail(context->arena, "it has a loop that may wait for other groups");
    if (plan->source || behaviour->sees_whole_launch || (is_unknown && analysis->code.is_read))
        restore_whole_ids(context, analysis, plan);
}

static bool applies(const struct plan_context *context, const struct kernel_analysis *analysis)
{
    (void)analysis;
    return strategy_only_splits(context);
}

static void keep_groups(const struct plan_context *context, const struct kernel_analysis *analysis,
                        struct plan *plan)
{
    (void)analysis;
    memcpy(plan->local, context->ndrange.local, sizeof plan->local);
}

const struct strategy strategy_split = {VIOLATION_BIT(VIOLATION_NONE), .applies = applies,
                                        .plan = keep_groups};
