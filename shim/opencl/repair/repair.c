/*
 * The driver is asked first, since some take launches that break their own limits. Only if it
 * rejects the size is a decision made. Later launches of the same kind follow that decision at
 * once. A rule can ask for the limits to be checked first, for drivers that fail late. A
 * launch that a rule splits is decided first too.
 *
 * A variant's kernel is given all the arguments of the program's kernel before every launch, and
 * the program's kernel is never changed.
 */
#include "opencl/repair/repair.h"

#include "opencl/compile/crash_marks.h"
#include "opencl/repair/announce.h"
#include "opencl/repair/decide.h"
#include "opencl/repair/splitting.h"
#include "opencl/state/setters.h"
#include "policy/active_rules.h"

static cl_int enqueue(const struct launch *launch, cl_kernel kernel, const size_t *global,
                      const size_t *local)
{
    return CALL_DRIVER(launch->call, clEnqueueNDRangeKernel, launch->queue, kernel,
                       launch->dimensions, launch->offset, global, local, launch->wait_count,
                       launch->wait_list, launch->event);
}

static cl_int enqueue_as_asked(const struct launch *launch)
{
    return enqueue(launch, launch->handle, launch->global, launch->local);
}

static bool is_about_size(cl_int status)
{
    return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE;
}

/* Fills in the build and the key, once. False if the launch is not one that could be repaired. */
static bool examine(struct examined_launch *examined)
{
    const struct launch *launch = examined->launch;
    const struct kernel *kernel = launch->kernel;
    if (examined->build)
        return true;
    if (!kernel || !launch->global || launch->dimensions < 1 || launch->dimensions > DIMENSIONS)
        return false;
    cl_device_id device = device_of_queue(launch->call, launch->queue);
    examined->build = device ? build_set_find(kernel->builds, device) : NULL;
    if (!examined->build)
        return false;
    size_t required[DIMENSIONS] = {0};
    if (!launch->local)
        device_required_size(launch->call, device, launch->handle, required);
    bool is_size_implied = required[0] > 0;
    examined->key = (struct decision_key){
        .kernel = kernel->name,
        .device = device,
        .ndrange = ndrange_of(launch->dimensions, launch->offset, launch->global,
                              is_size_implied ? required : launch->local),
        .extent = extent_of(launch->dimensions, launch->offset, launch->global),
        .is_size_implied = is_size_implied,
        .is_outdated = !program_has_build(kernel->program, device, examined->build),
    };
    examined->key.parts = splitting_parts(launch, &examined->key);
    return true;
}

/* This asks the dynamic linker whether a library has been loaded. Returns whether there is doubt.
 */
static bool examine_setters(struct examined_launch *examined)
{
    examined->key.why_no_rebuild = setters_doubt(examined->launch->call, examined->launch->kernel);
    return examined->key.why_no_rebuild != NULL;
}

/* Doubt about the arguments only rules out variants, so a decision without one holds regardless. */
static struct decision *known_decision(struct examined_launch *examined)
{
    struct decisions *decisions = &examined->build->decisions;
    struct decision *decision = decisions_find(decisions, &examined->key);
    bool may_differ = decision ? decision->variant != NULL : decisions->has_doubted;
    if (!may_differ || !examine_setters(examined))
        return decision;
    decision_unref(&decision);
    return decisions_find(decisions, &examined->key);
}

static struct decision *new_decision(struct examined_launch *examined, size_t limit)
{
    examine_setters(examined);
    return decide(examined, limit);
}

static bool is_over_a_limit(const struct examined_launch *examined, const struct device *device)
{
    struct limits limits = decide_limits(examined, device);
    enum violation violation = ndrange_violation(&examined->key.ndrange, &limits);
    return violation == VIOLATION_DEVICE || violation == VIOLATION_ITEM ||
           violation == VIOLATION_KERNEL;
}

/* CL_OUT_OF_RESOURCES has many causes, so the size is blamed only if it is really too large. */
static bool is_rejected_for_size(struct examined_launch *examined, cl_int status)
{
    if (!(is_about_size(status) || status == CL_OUT_OF_RESOURCES) || !examine(examined))
        return false;
    struct device device;
    device_identify(examined->launch->call, examined->key.device, &device);
    return is_about_size(status) || is_over_a_limit(examined, &device);
}

/* A driver may take such a launch and not run it, and it is the shim that invited this one. */
static bool exceeds_hidden_limit(struct examined_launch *examined)
{
    if (!rules_mention(RULE_REPORT_WORK_GROUP) || !examine(examined))
        return false;
    struct device device;
    device_identify(examined->launch->call, examined->key.device, &device);
    struct subject subject = kernel_subject(examined->launch->kernel, &device);
    return rules_last(active_rules(), &subject, RULE_REPORT_WORK_GROUP) &&
           is_over_a_limit(examined, &device);
}

static bool fails_early_check(struct examined_launch *examined)
{
    if (!rules_mention(RULE_CHECK_BEFORE_LAUNCH) || !examine(examined))
        return false;
    struct device device;
    device_identify(examined->launch->call, examined->key.device, &device);
    struct subject subject = kernel_subject(examined->launch->kernel, &device);
    bool fails = rules_say_yes(active_rules(), &subject, RULE_CHECK_BEFORE_LAUNCH) &&
                 is_over_a_limit(examined, &device);
    if (fails)
        rules_note_last(&subject, RULE_CHECK_BEFORE_LAUNCH);
    return fails;
}

static bool is_to_be_split(struct examined_launch *examined)
{
    return rules_mention(RULE_SPLIT) && examine(examined) && examined->key.parts > 0;
}

/* Some plans work with any group that divides the global size, which can change. */
static void choose_sizes(const struct launch *launch, const struct decision *decision,
                         size_t global[DIMENSIONS], size_t local[DIMENSIONS])
{
    bool still_divides = true;
    memcpy(local, decision->local, sizeof decision->local);
    for (cl_uint i = 0; i < launch->dimensions; i++) {
        global[i] = launch->global[i];
        if (decision->keeps_groups)
            global[i] = group_count(global[i], decision->key.ndrange.local[i]) * local[i];
        still_divides &= global[i] % local[i] == 0;
    }
    if (decision->takes_any_group && (!still_divides || group_size(local) < decision->limit / 2))
        group_divide(launch->dimensions, global, decision->items, decision->limit, local);
}

static cl_int enqueue_repair(const struct launch *launch, cl_kernel kernel,
                             const struct repaired_launch *repair, bool *has_begun)
{
    size_t parts = repair->decision->key.parts;
    if (parts == 0)
        return enqueue(launch, kernel, repair->global, repair->local);
    struct cut cut =
        cut_of(extent_of(launch->dimensions, launch->offset, repair->global), repair->local, parts);
    return splitting_enqueue(launch, kernel, &cut, repair->local, has_begun);
}

static cl_int enqueue_variant(const struct launch *launch, const struct repaired_launch *repair,
                              bool *has_begun)
{
    const struct decision *decision = repair->decision;
    /* Some drivers compile only now. A decision has a record once one launch has been taken. */
    SCOPED_CRASH_MARK(mark);
    if (!decision->record)
        crash_mark_set(&mark, &decision->variant->key, "launching this repair for the first time");
    struct variant_kernel *kernel =
        variant_kernel_take(launch->call, launch->kernel, decision->variant);
    if (!kernel)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = arguments_replay(&launch->kernel->arguments, kernel->handle);
    if (status == CL_SUCCESS)
        status = arguments_replay(&launch->kernel->execution_info, kernel->handle);
    if (status == CL_SUCCESS)
        status = enqueue_repair(launch, kernel->handle, repair, has_begun);
    variant_kernel_return(launch->call, launch->kernel, kernel);
    return status;
}

/* Takes over the reference to `first`, which may be NULL. */
static cl_int follow(struct examined_launch *examined, struct decision *first)
{
    SCOPED_DECISION(decision) = first;
    const struct launch *launch = examined->launch;
    launch->call->is_decided = decision != NULL;
    while (decision && decision->strategy) {
        size_t global[DIMENSIONS];
        size_t local[DIMENSIONS];
        choose_sizes(launch, decision, global, local);
        struct repaired_launch repair = {decision, global, local};
        if (launch->on_repair)
            launch->on_repair(launch, &repair);
        bool has_begun = false;
        cl_int status = decision->variant
                            ? enqueue_variant(launch, &repair, &has_begun)
                            : enqueue_repair(launch, launch->handle, &repair, &has_begun);
        if (status == CL_SUCCESS)
            announce_launch(decision);
        if (status == CL_SUCCESS || has_begun)
            return status;
        struct decision *next =
            is_about_size(status) ? new_decision(examined, group_size(local) / 2) : NULL;
        decision_unref(&decision);
        decision = next;
    }
    if (launch->on_repair)
        launch->on_repair(launch, NULL);
    cl_int status =
        exceeds_hidden_limit(examined) ? CL_INVALID_WORK_GROUP_SIZE : enqueue_as_asked(launch);
    if (decision) {
        announce_launch(decision);
        launch->call->is_explained = is_about_size(status) || status == CL_OUT_OF_RESOURCES;
    }
    return status;
}

static bool has_decisions(const struct kernel *kernel)
{
    for (size_t i = 0; kernel && kernel->builds && i < kernel->builds->count; i++) {
        if (kernel->builds->items[i]->decisions.has_any)
            return true;
    }
    return false;
}

cl_int repair_enqueue(const struct launch *launch)
{
    struct examined_launch examined = {.launch = launch};
    struct decision *known =
        has_decisions(launch->kernel) && examine(&examined) ? known_decision(&examined) : NULL;
    if (known)
        return follow(&examined, known);
    if (is_to_be_split(&examined) || fails_early_check(&examined) ||
        exceeds_hidden_limit(&examined))
        return follow(&examined, new_decision(&examined, SIZE_MAX));
    cl_int status = enqueue_as_asked(launch);
    return is_rejected_for_size(&examined, status)
               ? follow(&examined, new_decision(&examined, SIZE_MAX))
               : status;
}
