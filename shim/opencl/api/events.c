/* What an event says of its command, where the shim has emulated, split or profiled that. */
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/state/disguises.h"
#include "opencl/state/queues.h"
#include "opencl/state/split_events.h"
#include "runtime/settings.h"

static cl_command_queue queue_of_event(struct cl_call *call, cl_event event)
{
    cl_command_queue queue = NULL;
    DRIVER(call, clGetEventInfo)
    (event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    return queue;
}

cl_int cl_get_profiling_info(struct cl_call *call, cl_event event, cl_profiling_info name,
                             size_t size, void *value, size_t *needed)
{
    struct queue_properties asked;
    if (settings.timing && queue_hides_profiling(queue_of_event(call, event), &asked))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    cl_int status = CALL_DRIVER(call, clGetEventProfilingInfo, event, name, size, value, needed);
    bool is_about_start = name == CL_PROFILING_COMMAND_QUEUED ||
                          name == CL_PROFILING_COMMAND_SUBMIT || name == CL_PROFILING_COMMAND_START;
    cl_event first = status == CL_SUCCESS && is_about_start ? split_event_first(event) : event;
    return first == event ? status
                          : DRIVER(call, clGetEventProfilingInfo)(first, name, size, value, needed);
}

/* A split launch is running from the start of its first part. A later stage has a lower number. */
static void advance_to_first_part(struct cl_call *call, cl_event event, void *answer)
{
    cl_event first = split_event_first(event);
    cl_int of_last;
    cl_int of_first;
    if (first == event ||
        DRIVER(call, clGetEventInfo)(first, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof of_first,
                                     &of_first, NULL) != CL_SUCCESS)
        return;
    memcpy(&of_last, answer, sizeof of_last);
    cl_int of_launch = MIN(of_last, MAX(of_first, CL_RUNNING));
    memcpy(answer, &of_launch, sizeof of_launch);
}

cl_int cl_get_event_info(struct cl_call *call, cl_event event, cl_event_info name, size_t size,
                         void *value, size_t *needed)
{
    cl_int status = CALL_DRIVER(call, clGetEventInfo, event, name, size, value, needed);
    cl_command_type type = name == CL_EVENT_COMMAND_TYPE ? disguise_of(event) : 0;
    if (status == CL_SUCCESS && value && type)
        memcpy(value, &type, sizeof type);
    if (status == CL_SUCCESS && value && name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        advance_to_first_part(call, event, value);
    return object_queried(status, name, size, value);
}
