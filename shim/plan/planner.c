#include "plan/planner.h"

#include "clc/behaviour.h"
#include "plan/strategies.h"
#include "rules/active.h"

#include <inttypes.h>

const char *const rung_names[] = {"resize", "virtualise", "rebuild", "fold"};

struct climb {
    const struct refusal *refusal;
    const char *source; /* with its headers */
    struct tokens code; /* preprocessed */
    struct behaviour behaviour;
    bool is_forced;
    struct plan plan;
};

static void study_source(void *context)
{
    struct climb *climb = context;
    const struct refusal *refusal = climb->refusal;
    if (!refusal->source)
        arena_fail(refusal->arena, "%s", refusal->why_no_source);
    climb->source = refusal->source;
    climb->code = preprocess(refusal->arena, climb->source, refusal->options, refusal->compiler);
    climb->behaviour = behaviour_of(refusal->arena, climb->code, refusal->subject.kernel);
}

static void check_can_rebuild(const struct climb *climb)
{
    const struct refusal *refusal = climb->refusal;
    if (!climb->source)
        arena_fail(refusal->arena, "%s", climb->behaviour.evidence);
    if (refusal->why_no_rebuild)
        arena_fail(refusal->arena, "%s", refusal->why_no_rebuild);
    if (climb->behaviour.has_state)
        arena_fail(refusal->arena, "its program has variables that a rebuilt copy would not share");
    if (!refusal->shape.is_even || !refusal->shape.has_local)
        arena_fail(refusal->arena, "it can see its groups, and their size is not well defined");
}

static bool applies(const struct climb *climb, enum rung rung)
{
    const struct refusal *refusal = climb->refusal;
    enum awareness awareness = climb->is_forced ? AWARE_OF_NOTHING : climb->behaviour.awareness;
    if (rung == RUNG_RESIZE)
        return awareness == AWARE_OF_NOTHING && refusal->limits.required[0] == 0;
    if (rung == RUNG_VIRTUALISE)
        return awareness <= AWARE_OF_IDS;
    if (rung == RUNG_FOLD)
        return climb->is_forced ? climb->code.count > 0 : awareness == AWARE_OF_PEERS;
    return rules_last(&refusal->subject, RULE_GROUP_SIZE) != NULL;
}

static void plan_rung(void *context)
{
    struct climb *climb = context;
    const struct refusal *refusal = climb->refusal;
    struct plan *plan = &climb->plan;
    if (rules_list(&refusal->subject, RULE_FORBID, rung_names[plan->rung]) ||
        rules_list(&refusal->subject, RULE_FORBID, "all"))
        arena_fail(refusal->arena, "a rule forbids %s", rung_names[plan->rung]);
    group_divide(refusal->shape.dimensions, refusal->global, refusal->limits.items, refusal->limit,
                 plan->local);
    if (plan->rung != RUNG_RESIZE)
        check_can_rebuild(climb);
    if (plan->rung == RUNG_VIRTUALISE)
        plan_virtualise(refusal, climb->source, plan);
    if (plan->rung == RUNG_REBUILD)
        plan_rebuild(refusal, climb->source, rules_last(&refusal->subject, RULE_GROUP_SIZE), plan);
    if (plan->rung == RUNG_FOLD)
        plan_fold(refusal, climb->code, plan);
}

static const char *advice_for(const struct refusal *refusal)
{
    if (!refusal->shape.is_even)
        return "The global size must be a multiple of the group's";
    struct arena_text advice = {0};
    if (refusal->source_advice)
        arena_add(refusal->arena, &advice, refusal->source_advice);
    else
        arena_add(refusal->arena, &advice,
                  arena_printf(refusal->arena, "Write a rule for source = %016" PRIx64,
                               refusal->subject.fingerprint));
    if (refusal->limit > 0 && refusal->limit < rules_group_limit(&refusal->subject))
        arena_add(
            refusal->arena, &advice,
            arena_printf(refusal->arena, ", or try GPUSHIM_MAX_WORK_GROUP=%zu", refusal->limit));
    return arena_string(&advice);
}

static struct plan refuse(const char *reason, const char *advice)
{
    return (struct plan){RUNG_REFUSE, .reason = reason, .advice = advice};
}

struct plan ladder_climb(const struct refusal *refusal)
{
    struct arena *arena = refusal->arena;
    enum breach breach = shape_breach(&refusal->shape, &refusal->limits);
    if (breach == BREACH_EMPTY || breach == BREACH_REQUIRED)
        return refuse("no device would take this launch", "Correct the program");
    if (refusal->limit == 0)
        return refuse("the driver refuses every size", "Check the kernel's use of local memory");

    const struct section *forcing = rules_last(&refusal->subject, RULE_FORCE);
    struct climb climb = {.refusal = refusal, .is_forced = forcing != NULL};
    if (!arena_try(arena, study_source, &climb))
        climb.behaviour = (struct behaviour){AWARENESS_UNKNOWN,
                                             .evidence = arena_printf(arena, "%s", arena->problem)};
    const char *reason =
        forcing ? "the rung that a rule forces does not apply to it" : climb.behaviour.evidence;
    for (enum rung rung = 0; rung < RUNG_REFUSE; rung++) {
        if ((forcing && !same_word(rule_value(forcing, RULE_FORCE), rung_names[rung])) ||
            !applies(&climb, rung))
            continue;
        climb.plan = (struct plan){.rung = rung};
        if (!arena_try(arena, plan_rung, &climb))
            reason = arena_printf(arena, "%s", arena->problem);
        else if (!climb.plan.code_to_fold)
            return climb.plan;
    }
    if (climb.plan.code_to_fold)
        return (struct plan){
            RUNG_REFUSE,
            .reason = arena_printf(arena, "%s, and " FOLD_TOOL " is not at hand", reason),
            .advice = "Run shimreport fold on this trace on a workstation, and copy what it writes "
                      "to this machine",
            .code_to_fold = climb.plan.code_to_fold, .standard = climb.plan.standard};
    return refuse(reason, advice_for(refusal));
}

const char *ladder_problem(const struct refusal *refusal)
{
    const struct limits *limits = &refusal->limits;
    struct arena *arena = refusal->arena;
    char sizes[SIZES_TEXT];
    switch (shape_breach(&refusal->shape, limits)) {
    case BREACH_EMPTY:
        return "a group cannot be empty";
    case BREACH_REQUIRED:
        return arena_printf(arena, "the kernel requires %s",
                            sizes_text(sizes, DIMENSIONS, limits->required));
    case BREACH_DEVICE:
        return arena_printf(arena, "the device allows %zu", limits->device);
    case BREACH_KERNEL:
        return arena_printf(arena, "the kernel allows %zu", limits->kernel);
    case BREACH_ITEM:
        return arena_printf(arena, "the device's item sizes end at %s",
                            sizes_text(sizes, DIMENSIONS, limits->items));
    case BREACH_UNEVEN:
        return "they do not divide the global size";
    default:
        return arena_printf(arena, "the driver refuses them, though it reports a limit of %zu",
                            MIN(limits->device, limits->kernel));
    }
}
