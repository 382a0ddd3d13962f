/*
 * Launches that fail after the driver has accepted them. The news comes by a later wait or read, or
 * only by the launch's event. In the second case no call fails, so the failure is recorded as the
 * launch's own.
 *
 * An event is asked only while the calling thread holds it, in a call that was given it.
 */
#include "formats/opencl_errors.h"
#include "opencl/diagnose/diagnose.h"
#include "record/failures.h"
#include "record/pending_launches.h"
#include "runtime/trace_writer.h"

enum {
    /* NVIDIA's driver gives this after a kernel's bad access. */
    NVIDIA_KERNEL_FAULT = -9999
};

static struct launch_scope scope_of_queue(cl_command_queue queue)
{
    return (struct launch_scope){LAUNCH_BY_OPENCL, SCOPE_QUEUE, queue};
}

static struct launch_scope scope_of_event(cl_event event)
{
    return (struct launch_scope){LAUNCH_BY_OPENCL, SCOPE_EVENT, event};
}

static bool can_be_a_kernels_fault(const struct cl_call *call)
{
    return call->status == CL_OUT_OF_RESOURCES || call->status == NVIDIA_KERNEL_FAULT ||
           call->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ||
           call->status == CL_DEVICE_NOT_AVAILABLE ||
           (call->status == CL_INVALID_COMMAND_QUEUE && !call->released);
}

static void explain(const struct blame *blame, struct diagnosis **diagnosis)
{
    if (blame->is_repeat) {
        diagnosis_add_cause(diagnosis, "An earlier launch had already failed.");
    } else if (blame->oversize) {
        diagnosis_add_cause(diagnosis, "The driver accepted %s and failed it later: it %s.",
                            blame->names[0], trace_text_at(blame->oversize->excess));
        diagnosis_add_advice(diagnosis, "%s", trace_text_at(blame->oversize->advice));
    } else if (blame->kernels > 0) {
        diagnosis_add_cause(diagnosis, "The queue failed or timed out. ");
        blame_add_names(blame, diagnosis);
        if (blame->kernels > 1)
            diagnosis_add_advice(diagnosis,
                                 "A rule with \"finish = yes\" shows which kernel it is. ");
        diagnosis_add_advice(
            diagnosis,
            "If the kernel runs for about a second or more, the driver's watchdog may have "
            "stopped it: split the work into smaller launches, each with a global offset. "
            "If it is short, look for an access outside a buffer.");
    }
}

/* For a failure that the program is not told of by any call. */
static void record_as_the_launchs(struct launch_scope scope, cl_int code)
{
    static const struct trace_call launch_call = {"opencl", "clEnqueueNDRangeKernel"};
    struct diagnosis *diagnosis = NULL;
    struct blame blame = pending_blame(scope, &diagnosis);
    if (blame.kernels > 0 && blame.stack) {
        explain(&blame, &diagnosis);
        failure_record(
            &(struct origin){&launch_call, .stack = blame.stack},
            &(struct failure){code, cl_error_name(code), blame.names[0], .diagnosis = diagnosis});
    }
    diagnosis_free(diagnosis);
}

static cl_int status_of(struct cl_call *call, cl_event event)
{
    cl_int status = CL_QUEUED;
    DRIVER(call, clGetEventInfo)
    (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

static void note_status(cl_event event, cl_int status)
{
    if (status == CL_COMPLETE)
        pending_complete(scope_of_event(event));
    else if (status < 0)
        record_as_the_launchs(scope_of_event(event), status);
}

static bool blame_call_on(struct cl_call *call, struct launch_scope scope)
{
    struct blame blame = pending_blame(scope, &call->diagnosis);
    explain(&blame, &call->diagnosis);
    call->is_explained = blame.kernels > 0 || blame.is_repeat;
    return call->is_explained;
}

/* The event of a launch names that launch. Any other names only its queue. */
static bool blame_failed_event(struct cl_call *call, cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++) {
        cl_command_queue queue = NULL;
        if (status_of(call, events[i]) >= 0)
            continue;
        if (blame_call_on(call, scope_of_event(events[i])))
            return true;
        DRIVER(call, clGetEventInfo)
        (events[i], CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
        if (queue && blame_call_on(call, scope_of_queue(queue)))
            return true;
    }
    return false;
}

void diagnose_queue_wait(struct cl_call *call, cl_command_queue queue, bool has_waited)
{
    if (call->status == CL_SUCCESS && has_waited)
        pending_complete(scope_of_queue(queue));
    else if (call->status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        diagnose_late_allocation(call, queue);
    else if (call->status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && call->wait_list)
        blame_failed_event(call, call->wait_count, call->wait_list);
    else if (can_be_a_kernels_fault(call))
        blame_call_on(call, scope_of_queue(queue));
}

void diagnose_event_wait(struct cl_call *call, cl_uint count, const cl_event *events)
{
    if (call->status == CL_SUCCESS) {
        for (cl_uint i = 0; events && i < count; i++)
            pending_complete(scope_of_event(events[i]));
    } else if (can_be_a_kernels_fault(call) && !blame_failed_event(call, count, events) &&
               call->status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
        blame_call_on(call, (struct launch_scope){LAUNCH_BY_OPENCL, .extent = SCOPE_DEVICE});
    }
}

void diagnose_event_query(struct cl_call *call, cl_event event, cl_uint query, const void *answer)
{
    cl_int status;
    if (call->status == CL_SUCCESS && query == CL_EVENT_COMMAND_EXECUTION_STATUS && answer)
        note_status(event, *(cl_int *)memcpy(&status, answer, sizeof status));
}

void diagnose_event_release(struct cl_call *call, cl_event event)
{
    if (!pending_has_event(event))
        return;
    cl_int status = status_of(call, event);
    if (status < 0)
        record_as_the_launchs(scope_of_event(event), status);
    pending_forget_event(event);
}

void diagnose_own_wait(const struct launch *launch, cl_int status)
{
    if (launch->event)
        note_status(*launch->event, status_of(launch->call, *launch->event));
    if (status == CL_SUCCESS)
        pending_complete(scope_of_queue(launch->queue));
    else
        record_as_the_launchs(scope_of_queue(launch->queue), status);
}
