/*
 * The planner takes the kernel's behaviour from its program's analysis, and then offers the launch
 * to each strategy in turn. The first that applies, handles every violation and can make a plan
 * wins.
 *
 * Invariants:
 * - A plan keeps the launch's result, unless it says why it is unproven, or a rule describes the
 *   rebuild.
 * - Any doubt fails the arena. That ends the one strategy, and becomes the reason that the user
 *   reads if no later one succeeds.
 * - It is a function of its context. The driver and the fold tool are reached only through the
 *   callbacks there.
 */
#include "plan/planner.h"

#include "clc/names.h"
#include "formats/trace.h"
#include "plan/strategy.h"

#include <inttypes.h>

static const struct row {
    const char *name;
    const struct strategy *strategy;
} strategies[] = {
#define STRATEGY(name) {#name, &strategy_##name},
#include "rules/strategies.def"
#undef STRATEGY
};

struct planning {
    const struct plan_context *context;
    struct kernel_analysis analysis;
    const struct row *row;
    struct plan plan;
};

struct program_reading {
    struct arena *scratch;
    struct arena *kept;
    struct tokens tokens;
    struct program_facts *facts;
};

static void find_behaviour(void *data)
{
    struct program_reading *work = data;
    work->facts->behaviour = program_behaviour_of(work->scratch, work->kept, work->tokens);
}

static const char *kept_copy(struct arena *kept, const char *text)
{
    return text ? arena_copy(kept, text, strlen(text)) : NULL;
}

static bool has_loops(struct tokens tokens)
{
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens_have(tokens, i, "for") || tokens_have(tokens, i, "while"))
            return true;
    }
    return false;
}

static void *find_program_facts(struct arena *scratch, struct arena *kept, const void *context)
{
    struct preprocessed code = strategy_preprocess(scratch, context);
    if (code.tests_line_numbers)
        preprocess_check_line_numbers(scratch, ((const struct plan_context *)context)->compiler);
    struct program_facts *facts = arena_alloc(kept, sizeof *facts);
    *facts = (struct program_facts){
        .is_read = code.tokens.count > 0,
        .has_loops = has_loops(code.tokens),
        .uses_line_numbers = code.uses_line_numbers,
        .reused_id = kept_copy(kept, code.reused_id),
        .reused_launch_id = kept_copy(kept, code.reused_launch_id),
        .misused_name = kept_copy(kept, name_misused_for_required_size(code.tokens)),
    };
    /* A strategy that a rule forces needs the rest, even if the declarations are not understood. */
    if (!arena_try(scratch, find_behaviour,
                   &(struct program_reading){scratch, kept, code.tokens, facts})) {
        if (scratch->may_recover)
            arena_fail_as(scratch, scratch);
        facts->why_no_behaviour = kept_copy(kept, scratch->problem);
    }
    return facts;
}

static void analyse_kernel(void *data)
{
    struct planning *planning = data;
    const struct plan_context *context = planning->context;
    struct kernel_analysis *analysis = &planning->analysis;
    if (!context->source)
        arena_fail(context->arena, "%s", context->why_no_source);
    analysis->code = *(struct program_facts *)strategy_recall(context, find_program_facts);
    if (!analysis->code.behaviour)
        arena_fail(context->arena, "%s", analysis->code.why_no_behaviour);
    analysis->behaviour =
        behaviour_of(context->arena, analysis->code.behaviour, context->subject.kernel);
}

static struct behaviour unknown_behaviour(const struct plan_context *context)
{
    /* Before OpenCL C 2.0, nothing can keep a value from one launch to the next. */
    const char *standard = context->source ? strstr(context->options, "-cl-std=") : NULL;
    return (struct behaviour){DEPENDENCE_UNKNOWN,
                              arena_printf(context->arena, "%s", context->arena->problem),
                              .has_state = standard && !starts_with(standard, "-cl-std=CL1.")};
}

static unsigned violations_of(const struct plan_context *context)
{
    return VIOLATION_BIT(ndrange_violation(&context->ndrange, &context->limits)) |
           (context->ndrange.is_even ? 0 : UNEVEN_GROUPS) |
           (context->ndrange.has_local ? 0 : UNKNOWN_GROUPS);
}

static void try_strategy(void *data)
{
    struct planning *planning = data;
    const struct plan_context *context = planning->context;
    const struct strategy *strategy = planning->row->strategy;
    if (rules_list(context->rules, &context->subject, RULE_FORBID, planning->row->name) ||
        rules_list(context->rules, &context->subject, RULE_FORBID, "all"))
        arena_fail(context->arena, "a rule forbids %s", planning->row->name);
    if (strategy->rebuilds)
        strategy_check_can_rebuild(context, &planning->analysis);
    if (violations_of(context) & ~strategy->handles)
        arena_fail(context->arena, "it can see its groups, and their size is not well defined");
    strategy->plan(context, &planning->analysis, &planning->plan);
    if (planning->plan.source && !strategy->rebuilds)
        arena_fail(context->arena, "%s does not declare that it rebuilds", planning->row->name);
    if (context->parts > 0 && !planning->plan.reason)
        strategy_split_plan(context, &planning->analysis, &planning->plan);
}

/*
 * A lower limit helps only a program that takes its size from the limit. A library with fixed
 * sizes, such as CLBlast, would give up on all its kernels, even on those that can be repaired.
 */
static bool takes_size_from_limit(const struct plan_context *context)
{
    size_t size = group_size(context->ndrange.local);
    return context->limits.required[0] == 0 &&
           (size == context->limits.device || size == context->limits.kernel);
}

static const char *advice_for(const struct plan_context *context)
{
    if (!context->ndrange.is_even)
        return "The global size must be a multiple of the group's";
    const char *advice = context->source_advice;
    if (!advice && context->parts > 0)
        return context->ndrange.has_local ? "Make smaller launches in the program"
                                          : "Give it a local size, or make smaller launches";
    if (!advice && context->subject.fingerprint == 0)
        advice = "A rule can force resize, if the kernel cannot see its group";
    else if (!advice)
        advice = arena_printf(context->arena, "Write a rule for source = %016" PRIx64,
                              context->subject.fingerprint);
    if (context->limit >= context->user_limit || !takes_size_from_limit(context))
        return advice;
    return arena_printf(context->arena,
                        "%s. Or, if the program takes its size from the limit that it is told, try "
                        "GPUSHIM_MAX_WORK_GROUP=%zu",
                        advice, context->limit);
}

/* A rule that forces split is for launches that only need splitting, and any other for the rest. */
static const struct section *forcing_rule(const struct plan_context *context)
{
    const struct section *last = NULL;
    FOR_EACH_RULE (rule, context->rules, &context->subject, RULE_FORCE) {
        if (same_word(rule_value(rule, RULE_FORCE), "split") == strategy_only_splits(context))
            last = rule;
    }
    return last;
}

/* Why a plan is unproven, or NULL. One that keeps the groups gives an item the work of several. */
static const char *doubt_about(const struct planning *planning, const struct section *forcing)
{
    const struct plan_context *context = planning->context;
    if (forcing)
        return arena_printf(context->arena, "the rule [%s] at %s:%u forces it", forcing->name,
                            forcing->file, forcing->line);
    if (planning->plan.keeps_groups && planning->analysis.code.has_loops &&
        starts_with(context->subject.device->name, "llvmpipe"))
        return "llvmpipe cuts a work-item's loops short after 65,535 rounds, and each now does "
               "the work of several";
    return NULL;
}

struct plan planner_choose(const struct plan_context *context)
{
    struct arena *arena = context->arena;
    enum violation violation = ndrange_violation(&context->ndrange, &context->limits);
    if (violation == VIOLATION_EMPTY || violation == VIOLATION_REQUIRED)
        return (struct plan){.reason = "no device would take this launch",
                             .advice = "Correct the program"};
    if (context->limit == 0)
        return (struct plan){.reason = "the driver refuses every size",
                             .advice = "Check the kernel's use of local memory"};

    const struct section *forcing = forcing_rule(context);
    struct planning planning = {context, .analysis.is_forced = forcing != NULL};
    if (!arena_try(arena, analyse_kernel, &planning))
        planning.analysis.behaviour = unknown_behaviour(context);
    struct plan unrepaired = {.reason = forcing
                                            ? "the strategy that a rule forces does not apply to it"
                                            : planning.analysis.behaviour.evidence,
                              .advice = advice_for(context)};
    for (const struct row *row = strategies; row < strategies + COUNT_OF(strategies); row++) {
        if ((forcing && !same_word(rule_value(forcing, RULE_FORCE), row->name)) ||
            !row->strategy->applies(context, &planning.analysis))
            continue;
        planning.row = row;
        planning.plan = (struct plan){0};
        if (!arena_try(arena, try_strategy, &planning)) {
            unrepaired.reason = arena_printf(arena, "%s", arena->problem);
        } else if (planning.plan.reason) {
            planning.plan.reason =
                arena_printf(arena, "%s, and %s", unrepaired.reason, planning.plan.reason);
            unrepaired = planning.plan;
        } else {
            planning.plan.strategy = row->name;
            planning.plan.reason = doubt_about(&planning, forcing);
            return planning.plan;
        }
        if (row->strategy == &strategy_split)
            break; /* the others cure the size of the groups, which is right */
    }
    return unrepaired;
}

static const char *describe_groups(const struct plan_context *context)
{
    struct text clause = {0};
    violation_describe(&context->ndrange, &context->limits, &clause);
    const char *kept = arena_adopt(context->arena, &clause);
    return kept ? kept : "it was refused";
}

const char *planner_describe_violation(const struct plan_context *context)
{
    if (context->parts == 0)
        return describe_groups(context);
    const char *split =
        arena_printf(context->arena, TRACE_SPLIT_PROBLEM "%zu parts", context->parts);
    bool groups_fit = !context->ndrange.has_local || strategy_only_splits(context);
    return groups_fit ? split
                      : arena_printf(context->arena, "%s, and %s", describe_groups(context), split);
}
