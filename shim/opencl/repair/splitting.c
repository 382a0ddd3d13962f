/*
 * The first part gets the program's wait list, and each later one waits for the one before. So the
 * last part's event ends when the launch does, on any kind of queue, and it is the one that the
 * program gets. What it cannot tell about the start comes from state/split_events.h.
 *
 * The launch has its queue to itself meanwhile (state/queue_turns.h). Parts that were taken cannot
 * be taken back, so a launch that goes wrong halfway fails, and takes its queue with it.
 */
#include "opencl/repair/splitting.h"

#include "opencl/emulate/user_events.h"
#include "opencl/state/queue_turns.h"
#include "opencl/state/split_events.h"
#include "policy/active_rules.h"
#include "runtime/log.h"

static bool has_several_groups(const struct decision_key *key)
{
    size_t groups[DIMENSIONS] = {0};
    for (size_t i = 0; i < DIMENSIONS && key->ndrange.local[i] > 0; i++)
        groups[i] = group_count(key->extent.global[i], key->ndrange.local[i]);
    return group_size(groups) > 1;
}

size_t splitting_parts(const struct launch *launch, const struct decision_key *key)
{
    if (!rules_mention(RULE_SPLIT) || !has_several_groups(key))
        return 0;
    struct device device;
    device_identify(launch->call, key->device, &device);
    struct subject subject = kernel_subject(launch->kernel, &device);
    const struct section *rule = rules_last(active_rules(), &subject, RULE_SPLIT);
    size_t parts = rule ? rule_number(rule_value(rule, RULE_SPLIT)) : 0;
    bool is_forbidden = rules_list(active_rules(), &subject, RULE_FORBID, "split");
    return parts > 1 && !is_forbidden ? parts : 0;
}

static bool has_failed(struct cl_call *call, cl_event event)
{
    cl_int status = CL_QUEUED;
    DRIVER(call, clGetEventInfo)
    (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status < 0;
}

/* Some drivers finish the queue in a flush, and would wait there for a user event. */
static void flush(const struct launch *launch)
{
    if (!user_events_are_unset())
        DRIVER(launch->call, clFlush)(launch->queue);
}

/* The events of the parts so far. Each is a reference of its own, or NULL. */
struct chain {
    cl_event first;
    cl_event last;
};

static void release(struct cl_call *call, cl_event event)
{
    if (event)
        DRIVER(call, clReleaseEvent)(event);
}

static cl_int add_part(const struct launch *launch, cl_kernel kernel, struct launch_extent part,
                       const size_t *local, struct chain *chain)
{
    struct cl_call *call = launch->call;
    cl_event event = NULL;
    cl_int status =
        CALL_DRIVER(call, clEnqueueNDRangeKernel, launch->queue, kernel, launch->dimensions,
                    part.offset, part.global, local, chain->last ? 1 : launch->wait_count,
                    chain->last ? &chain->last : launch->wait_list, &event);
    if (status != CL_SUCCESS)
        return status;
    /* A driver may submit all that it holds as one job, and the watchdog times the job. */
    flush(launch);
    if (!chain->first && DRIVER(call, clRetainEvent)(event) == CL_SUCCESS)
        chain->first = event;
    release(call, chain->last);
    chain->last = event;
    return status;
}

static cl_int add_parts(const struct launch *launch, cl_kernel kernel, const struct cut *cut,
                        const size_t *local, struct chain *chain)
{
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < cut->count && status == CL_SUCCESS; i++) {
        /* Its event then stands for the launch. Some drivers never end a wait for a failed one. */
        if (chain->last && has_failed(launch->call, chain->last))
            break;
        status = add_part(launch, kernel, cut_part(cut, i), local, chain);
    }
    return status;
}

/* A program that tried again, or fell back to the CPU, would work on half-changed data. */
static void give_up(const struct launch *launch, const char *reason)
{
    queue_spoil(launch->queue);
    diagnosis_add_cause(&launch->call->diagnosis,
                        "%.200s was split, and %s. Its queue takes no more commands.",
                        launch->kernel->name, reason);
}

static cl_int enqueue_whole(const struct launch *launch, cl_kernel kernel,
                            const struct launch_extent *whole, const size_t *local)
{
    log_line("a launch of %.200s is not split, because another call on its queue has not returned.",
             launch->kernel->name);
    return CALL_DRIVER(launch->call, clEnqueueNDRangeKernel, launch->queue, kernel,
                       launch->dimensions, whole->offset, whole->global, local, launch->wait_count,
                       launch->wait_list, launch->event);
}

cl_int splitting_enqueue(const struct launch *launch, cl_kernel kernel, const struct cut *cut,
                         const size_t *local, bool *has_begun)
{
    struct cl_call *call = launch->call;
    /* Some drivers run earlier commands in a flush, and their callbacks may enqueue. */
    flush(launch);
    if (!queue_turn_take_alone(call, launch->queue))
        return enqueue_whole(launch, kernel, &cut->whole, local);
    struct chain chain = {0};
    cl_int status = add_parts(launch, kernel, cut, local, &chain);
    *has_begun = chain.last != NULL;
    if (*has_begun && status != CL_SUCCESS) {
        give_up(launch, "the driver took only some of its parts");
    } else if (*has_begun && !queue_turn_was_kept(call)) {
        give_up(launch, "another command may have come between its parts");
        status = CL_OUT_OF_RESOURCES;
    }
    /* Observers may wait for the launch, and it may be tried again with smaller groups. */
    queue_turn_share(call, launch->queue);
    if (status != CL_SUCCESS || !launch->event) {
        release(call, chain.first);
        release(call, chain.last);
        return status;
    }
    *launch->event = chain.last;
    if (chain.first == chain.last || !split_event_add(call, chain.last, chain.first))
        release(call, chain.first);
    return status;
}
