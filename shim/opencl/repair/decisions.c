#include "opencl/repair/decisions.h"

#include "clc/includes.h"
#include "opencl/compile/folding.h"
#include "opencl/compile/recovery.h"
#include "opencl/compile/variants.h"
#include "policy/active_rules.h"
#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdio.h>
#include <stdlib.h>

struct deliberation {
    struct arena arena;
    const struct launch *launch;
    struct device device;
    struct recovered recovered;
    struct workshop workshop;
    struct plan_context refusal;
    struct plan plan;
    const struct variant *variant;
    const char *problem;
};

struct decision *decision_find(const struct launch *launch)
{
    struct decision *decision = launch->kernel->program->decisions;
    while (decision && !(decision->device == launch->device &&
                         ndranges_equal(&decision->ndrange, &launch->ndrange) &&
                         strcmp(decision->kernel, launch->kernel->name) == 0))
        decision = decision->older;
    return decision;
}

struct limits decision_limits(const struct launch *launch, const struct device *device)
{
    struct subject subject = kernel_subject(launch->kernel, device);
    struct limits limits = device_limits(launch->call, device->id, launch->handle);
    limits.kernel = MIN(limits.kernel, rules_group_limit(&subject));
    return limits;
}

static void find_source(struct deliberation *work)
{
    struct program *program = work->launch->kernel->program;
    struct plan_context *refusal = &work->refusal;
    struct recovered *found = &work->recovered;
    const struct build_setting *setting = program_build(program, work->device.id);
    if (program->form == PROGRAM_SOURCE && setting) {
        refusal->source = includes_flatten(&work->arena, program->source, setting);
        refusal->options = setting->options;
        refusal->source_was_edited = program->was_edited;
    } else if (program->form == PROGRAM_BINARY && recovery_find(program, work->device.id, found)) {
        struct build_setting saved = {text_string(&found->options),
                                      found->folder.length ? found->folder.data : NULL,
                                      found->time};
        refusal->source = includes_flatten(&work->arena, found->source.data, &saved);
        refusal->options = saved.options;
        refusal->subject.fingerprint =
            found->fingerprint ? found->fingerprint : source_fingerprint(found->source.data);
        STORE(program->fingerprint, refusal->subject.fingerprint);
    } else if (program->form == PROGRAM_BINARY) {
        refusal->why_no_source = "it came as a binary, and its source was not found";
        refusal->source_advice = "Empty the program's cache of kernels, if it has one";
    } else {
        refusal->why_no_source = "it was not built from source in one step";
        refusal->source_advice = "A rule can force resize, if the kernel cannot see its group";
    }
}

/* The limits of the rebuilt kernel, which may differ from the original's. */
static struct limits build_variant(struct deliberation *work)
{
    const struct launch *launch = work->launch;
    struct workshop workshop = work->workshop;
    workshop.options = work->plan.options;
    work->variant = variant_obtain(&work->arena, &launch->kernel->program->variants, &workshop,
                                   work->plan.source);
    cl_kernel kernel =
        DRIVER(launch->call, clCreateKernel)(work->variant->handle, launch->kernel->name, NULL);
    if (!kernel)
        arena_fail(&work->arena, "the repaired program lacks the kernel");
    struct limits limits = device_limits(launch->call, work->device.id, kernel);
    DRIVER(launch->call, clReleaseKernel)(kernel);
    return limits;
}

static void climb_until_it_fits(struct deliberation *work)
{
    for (;;) {
        work->plan = planner_choose(&work->refusal);
        if (!work->plan.source)
            return;
        struct limits limits = build_variant(work);
        work->refusal.limit = MIN(work->refusal.limit, limits.kernel);
        if (group_size(work->plan.local) <= limits.kernel)
            return;
    }
}

static void deliberate(void *context)
{
    struct deliberation *work = context;
    char sizes[SIZES_TEXT];
    work->problem = planner_describe_violation(&work->refusal);
    if (settings.repair == REPAIR_OFF) {
        work->plan = (struct plan){.reason = "repairs are off", .advice = "Unset GPUSHIM_REPAIR"};
        return;
    }
    find_source(work);
    work->workshop = (struct workshop){work->launch->call, work->launch->kernel->program->context,
                                       &work->device, work->refusal.options};
    work->refusal.compiler = (struct compiler){workshop_probe, &work->workshop};
    work->refusal.fold = fold_with_tool;
    climb_until_it_fits(work);
    if (work->plan.code_to_fold)
        fold_defer(work->launch->kernel->name, work->refusal.subject.fingerprint,
                   work->plan.code_to_fold, work->plan.standard);
    if (settings.repair == REPAIR_DRY_RUN && work->plan.strategy)
        work->plan = (struct plan){
            .advice = "Unset GPUSHIM_REPAIR",
            .reason = arena_printf(&work->arena, "this is a dry run; %s would use groups of %s",
                                   work->plan.strategy,
                                   sizes_text(sizes, work->launch->dimensions, work->plan.local))};
}

static struct decision *conclude(const struct deliberation *work)
{
    const struct plan *plan = &work->plan;
    struct decision model = {
        .device = work->device.id,
        .ndrange = work->launch->ndrange,
        .strategy = plan->strategy,
        .takes_any_group = plan->takes_any_group,
        .limit = work->refusal.limit,
        .keeps_groups = plan->keeps_groups,
        .variant = plan->source ? work->variant : NULL,
        .fingerprint = work->refusal.subject.fingerprint,
    };
    memcpy(model.items, work->refusal.limits.items, sizeof model.items);
    memcpy(model.local, plan->local, sizeof model.local);

    const char *texts[] = {work->device.identity.name, work->problem, plan->reason, plan->advice,
                           work->launch->kernel->name};
    size_t size = sizeof model;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += texts[i] ? strlen(texts[i]) + 1 : 0;
    struct decision *decision = malloc(size);
    if (!decision)
        return NULL;
    *decision = model;
    const char **copies[] = {&decision->device_name, &decision->problem, &decision->reason,
                             &decision->advice, &decision->kernel};
    char *room = decision->texts;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (texts[i]) {
            *copies[i] = room;
            room = stpcpy(room, texts[i]) + 1;
        }
    }
    return decision;
}

static struct decision *decide(const struct launch *launch, size_t limit)
{
    struct deliberation work = {.launch = launch, .problem = "it was refused"};
    device_identify(launch->call, launch->device, &work.device);
    struct limits limits = decision_limits(launch, &work.device);
    limit = MIN(limit, MIN(limits.device, limits.kernel));
    /* A driver that refuses what it says it allows gives no hint of what it would take. */
    if (launch->local && ndrange_violation(&launch->ndrange, &limits) == VIOLATION_NONE)
        limit = MIN(limit, group_size(launch->ndrange.local) / 2);
    work.refusal = (struct plan_context){
        .arena = &work.arena,
        .ndrange = launch->ndrange,
        .global = launch->global,
        .limits = limits,
        .limit = limit,
        .rules = active_rules(),
        .subject = kernel_subject(launch->kernel, &work.device),
        .why_no_rebuild =
            cl_has_unseen_arguments ? "an unknown extension may have set its arguments" : NULL,
    };
    work.refusal.user_limit = rules_group_limit(&work.refusal.subject);
    if (!arena_try(&work.arena, deliberate, &work))
        work.plan = (struct plan){.reason = work.arena.problem,
                                  .advice = "GPUSHIM_LOG=verbose shows the compiler's log"};
    struct decision *decision = conclude(&work);
    recovered_free(&work.recovered);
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
                      owner == launch->kernel->program->entry.key;
    free(name);
    return is_current;
}

struct decision *decision_make(const struct launch *launch, size_t limit)
{
    if (!record_is_current(launch))
        return NULL;
    struct program *program = launch->kernel->program;
    program_claim(program);
    struct decision *decision = decision_find(launch);
    if (!decision || (decision->limit > limit && decision->strategy)) {
        if (!program->decisions && settings.repair != REPAIR_OFF)
            recovery_save(program);
        decision = decide(launch, limit);
        if (decision) {
            decision->older = program->decisions;
            program->decisions = decision;
        }
    }
    program_yield(program);
    return decision;
}

static void announce(const struct decision *decision)
{
    char asked[SIZES_TEXT] = "any size";
    char used[SIZES_TEXT];
    char line[900];
    if (decision->ndrange.has_local)
        sizes_text(asked, decision->ndrange.dimensions, decision->ndrange.local);
    if (!decision->strategy)
        snprintf(line, sizeof line, "%.200s asks for groups of %s, but %s. Not repaired: %s. %s.",
                 decision->kernel, asked, decision->problem, decision->reason, decision->advice);
    else
        snprintf(line, sizeof line, "%.200s asks for groups of %s, but %s. Repaired: %s, at %s.",
                 decision->kernel, asked, decision->problem, decision->strategy,
                 sizes_text(used, decision->ndrange.dimensions, decision->local));
    if (trace_is_first(line))
        log_line("%s", line);
}

static struct trace_repair *enter_in_trace(const struct decision *decision)
{
    bool is_repaired = decision->strategy;
    struct trace_repair model = {
        TRACE_HEAD(TRACE_REPAIR, trace_repair),
        .kernel = trace_text(decision->kernel),
        .device = trace_text(decision->device_name),
        .strategy = trace_text(decision->strategy),
        .problem = trace_text(decision->problem),
        .reason = trace_text(decision->reason),
        .advice = trace_text(decision->advice),
        .fingerprint = decision->fingerprint,
        .limit = decision->limit,
    };
    for (unsigned i = 0; i < decision->ndrange.dimensions; i++) {
        model.requested[i] = decision->ndrange.has_local ? decision->ndrange.local[i] : 0;
        model.used[i] = is_repaired ? decision->local[i] : 0;
    }
    return trace_intern(&model.head, offsetof(struct trace_repair, used), NULL);
}

void decision_count(struct decision *decision)
{
    struct trace_repair *record = decision->record;
    if (!record || record->head.type != TRACE_REPAIR) {
        decision->record = record = enter_in_trace(decision);
        announce(decision);
    }
    ADD(record->count, 1);
}

void decisions_free(struct decision *list)
{
    while (list) {
        struct decision *older = list->older;
        free(list);
        list = older;
    }
}
