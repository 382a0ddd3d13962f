/*
 * Gives the planner the kernel's source as it was built, builds the variant that the plan asks for,
 * and plans again with a lower limit if the variant's own limit is too low. The outcome is kept on
 * the build, under its lock, so each kind of launch is decided once for as long as it is in use.
 * That holds for a launch that stays unrepaired too, unless the cause is a passing shortage. The
 * source and its analysis are kept there as well.
 */
#include "opencl/repair/decide.h"

#include "opencl/compile/crash_marks.h"
#include "opencl/compile/folding.h"
#include "opencl/compile/recovery.h"
#include "opencl/compile/target.h"
#include "opencl/driver/identity.h"
#include "opencl/driver/programs.h"
#include "opencl/repair/announce.h"
#include "opencl/state/substitutes.h"
#include "plan/planner.h"
#include "policy/active_rules.h"
#include "record/build_times.h"
#include "runtime/settings.h"
#include "stack/room.h"

#include <stdlib.h>

struct deciding {
    struct arena arena;
    const struct examined_launch *examined;
    struct device device;
    struct build_target target;
    struct plan_context context;
    struct plan plan;
    const char *problem;
    uint64_t fold_ns;
};

struct limits decide_limits(const struct examined_launch *examined, const struct device *device)
{
    const struct launch *launch = examined->launch;
    struct subject subject = kernel_subject(launch->kernel, device);
    struct limits limits = device_limits(launch->call, device->id, launch->handle);
    limits.kernel = MIN(limits.kernel, rules_group_limit(&subject));
    return limits;
}

_Noreturn static void lack_source(struct deciding *work, const char *reason, const char *advice)
{
    work->context.source_advice = advice;
    arena_fail(&work->arena, "%s", reason);
}

struct known_source {
    struct built_source built;
    uint64_t hash;
};

/* A binary's source may turn up later, when another process has saved it. */
static void *read_source(struct arena *scratch, struct arena *kept, const void *context)
{
    const struct examined_launch *examined = context;
    struct program *program = examined->launch->kernel->program;
    struct built_source source;
    if (examined->build->source) {
        source = built_source_of(scratch, program, examined->build);
    } else {
        scratch->may_recover = true;
        if (!recovery_find(scratch, program, examined->build, examined->key.device, &source))
            arena_fail(scratch, "it came as a binary, and its source was not found");
    }
    source.text = arena_copy(kept, source.text, strlen(source.text));
    source.options = arena_copy(kept, source.options, strlen(source.options));
    struct known_source *known = arena_alloc(kept, sizeof *known);
    *known = (struct known_source){source, hash_string(0, source.text)};
    return known;
}

static void recall_source(struct deciding *work)
{
    struct build *build = work->examined->build;
    struct device_analysis *device = analyses_for(&build->analyses, work->device.id);
    if (!device)
        arena_fail(&work->arena, "out of memory");
    if (!build->source)
        work->context.source_advice = "Empty the program's cache of kernels, if it has one";
    const struct known_source *source =
        analysis_recall(&work->arena, &device->analysis, read_source, work->examined);
    work->context.source_advice = NULL;
    work->context.analysis = &device->analysis;
    work->context.subject.fingerprint = source->built.fingerprint;
    work->examined->launch->kernel->program->fingerprint = source->built.fingerprint;
    work->context.source = work->target.source = source->built.text;
    work->target.source_hash = source->hash;
    work->context.options = work->target.options = source->built.options;
    work->context.source_was_edited = source->built.was_edited;
}

/* Fails the arena, with the reason, unless the text is certainly what the kernel would run. */
static void find_source(void *context)
{
    struct deciding *work = context;
    const struct launch *launch = work->examined->launch;
    struct program *program = launch->kernel->program;
    struct build *build = work->examined->build;
    const char *const rebuild_advice = "Make the kernel again after a build that succeeds";
    /* Some drivers allow this. Whether an old kernel then runs the old code or the new is theirs.
     */
    if (work->examined->key.is_outdated)
        lack_source(work, "its program was built again after it was made", rebuild_advice);
    if (build->options &&
        program_lacks_code(launch->call, substitute_or_own(program->handle), work->device.id))
        lack_source(work, BUILD_FAILED, rebuild_advice);
    const char *variable = driver_variable_that_edits_source();
    if (variable)
        lack_source(work,
                    arena_printf(&work->arena, "%.*s may change what its source means",
                                 (int)strcspn(variable, "="), variable),
                    "Give those options with add-options in a rule instead");

    if (!build->source && program->form != PROGRAM_BINARY)
        lack_source(work, "it was not built from source in one step",
                    "A rule can force resize, if the kernel cannot see its group");
    if (build->doubt)
        lack_source(work, build->doubt, build->source ? NULL : rebuild_advice);
    recall_source(work);
}

static void plan_until_it_fits(struct deciding *work)
{
    for (;;) {
        work->plan = planner_choose(&work->context);
        if (!work->plan.source)
            return;
        struct limits limits;
        target_build_variant(&work->arena, &work->target, work->examined->build, &work->plan,
                             &limits);
        work->context.limit = MIN(work->context.limit, limits.kernel);
        if (group_size(work->plan.local) <= limits.kernel)
            return;
    }
}

static struct plan unrepaired(const char *reason, const char *advice)
{
    return (struct plan){.reason = reason, .advice = advice};
}

static void make_plan(void *context)
{
    struct deciding *work = context;
    const struct decision_key *key = &work->examined->key;
    char sizes[SIZES_TEXT];
    work->problem = planner_describe_violation(&work->context);
    if (key->is_size_implied && key->parts == 0 &&
        ndrange_violation(&key->ndrange, &work->context.limits) == VIOLATION_NONE)
        work->problem = "the launch leaves that required size out, and the driver refuses this";
    if (settings.repair == REPAIR_OFF) {
        work->plan = unrepaired("repairs are off", "Unset GPUSHIM_REPAIR");
        return;
    }
    /* Without the source, a rule may still force a strategy that needs none. */
    if (!arena_try(&work->arena, find_source, work))
        work->context.why_no_source = arena_printf(&work->arena, "%s", work->arena.problem);
    plan_until_it_fits(work);
    if (work->plan.code_to_fold)
        fold_defer(key->kernel, work->context.subject.fingerprint, work->plan.code_to_fold,
                   work->plan.standard);
    if (settings.repair == REPAIR_DRY_RUN && work->plan.strategy)
        work->plan =
            unrepaired(arena_printf(&work->arena, "this is a dry run; %s would use groups of %s",
                                    work->plan.strategy,
                                    sizes_text(sizes, key->ndrange.dimensions, work->plan.local)),
                       "Unset GPUSHIM_REPAIR");
}

static struct decision *conclude(const struct deciding *work, bool has_extent)
{
    const struct plan *plan = &work->plan;
    struct decision model = {
        .key = work->examined->key,
        .strategy = plan->strategy,
        .takes_any_group = plan->takes_any_group,
        .limit = work->context.limit,
        .keeps_groups = plan->keeps_groups,
        .variant = plan->source ? work->target.variant : NULL,
        .fingerprint = work->context.subject.fingerprint,
        .device_name = work->device.identity.name,
        .problem = work->problem,
        .reason = plan->reason,
        .advice = plan->advice,
        .may_pass = plan->may_pass,
    };
    if (!has_extent)
        model.key.extent = (struct launch_extent){0};
    memcpy(model.items, work->context.limits.items, sizeof model.items);
    memcpy(model.local, plan->local, sizeof model.local);
    return decision_copy(&model);
}

static bool takes_offsets(struct cl_call *call, cl_device_id device)
{
    char version[256] = "";
    DRIVER(call, clGetDeviceInfo)(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    return !starts_with(version, "OpenCL 1.0");
}

/* A decision that is to replace one with an extent needs that too, or it would never be found. */
static struct decision *decide_afresh(const struct examined_launch *examined, size_t limit,
                                      bool needs_extent)
{
    const struct launch *launch = examined->launch;
    const struct decision_key *key = &examined->key;
    struct deciding work = {.examined = examined, .problem = "it was refused"};
    device_identify(launch->call, key->device, &work.device);
    work.target = (struct build_target){launch->call, launch->kernel->program->context,
                                        &work.device, .kernel = key->kernel};
    struct limits limits = decide_limits(examined, &work.device);
    limit = MIN(limit, MIN(limits.device, limits.kernel));
    /* A driver that rejects what it says it allows gives no hint of what it would take. */
    if (launch->local && key->parts == 0 &&
        ndrange_violation(&key->ndrange, &limits) == VIOLATION_NONE)
        limit = MIN(limit, group_size(key->ndrange.local) / 2);
    if (key->is_size_implied)
        limit = MIN(limit, group_size(key->ndrange.local));
    work.context = (struct plan_context){
        .arena = &work.arena,
        .ndrange = key->ndrange,
        .extent = key->extent,
        .limits = limits,
        .parts = key->parts,
        .has_offsets = key->parts > 0 && takes_offsets(launch->call, key->device),
        .limit = limit,
        .subject = kernel_subject(launch->kernel, &work.device),
        .why_no_rebuild = key->why_no_rebuild,
        .compiler = {target_probe, &work.target},
        .fold = fold_with_tool,
        .keeps_sources = settings.keep_sources,
        .fold_ns = &work.fold_ns,
        .rules = active_rules(),
    };
    work.context.user_limit = rules_group_limit(&work.context.subject);
    uint64_t start_ns = clock_ns();
    if (!arena_try_with_room(&work.arena, make_plan, &work))
        work.plan = unrepaired(work.arena.problem, "GPUSHIM_LOG=verbose shows the compiler's log");
    if (!work.plan.strategy && work.target.crash.length > 0)
        work.plan = unrepaired(work.target.crash.data, CRASH_MARK_ADVICE);
    build_times_add_repair(examined->build->times, clock_ns() - start_ns, work.fold_ns);
    announce_rules(&work.context, &work.plan);
    struct decision *decision = conclude(&work, needs_extent || work.plan.needs_extent);
    target_free(&work.target);
    arena_free(&work.arena);
    return decision;
}

/* A handle may have been released and reused by a route that we do not see. */
static bool record_is_current(const struct launch *launch)
{
    cl_program owner = NULL;
    char *name = kernel_ask_name(launch->call, launch->handle);
    DRIVER(launch->call, clGetKernelInfo)
    (launch->handle, CL_KERNEL_PROGRAM, sizeof(cl_program), &owner, NULL);
    bool is_current = name && strcmp(name, launch->kernel->name) == 0 &&
                      owner == substitute_or_own(launch->kernel->program->handle);
    free(name);
    return is_current;
}

struct decision *decide(const struct examined_launch *examined, size_t limit)
{
    if (!record_is_current(examined->launch))
        return NULL;
    struct build *build = examined->build;
    struct claim lock = build_lock(build);
    if (!lock.object)
        return NULL;
    struct decision *decision = decisions_find(&build->decisions, &examined->key);
    if (!decision || (decision->limit > limit && decision->strategy)) {
        bool needs_extent = decision && decision_has_extent(decision);
        decision_unref(&decision);
        decision = decide_afresh(examined, limit, needs_extent);
        if (decision && !decision->may_pass)
            decisions_add(&build->decisions, decision);
    }
    claim_undo(&lock);
    return decision;
}
