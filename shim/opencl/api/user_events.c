/* User events, which the shim must know of before it waits or makes an order stricter. */
#include "opencl/emulate/user_events.h"
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/state/queue_turns.h"

cl_event cl_create_user_event(struct cl_call *call, cl_context context, cl_int *status)
{
    cl_event event = CALL_DRIVER(call, clCreateUserEvent, context, status);
    if (event) {
        user_events_note_made();
        queue_turns_note_host_dependency();
    }
    return object_created(call, event, KIND_EVENT);
}

cl_int cl_set_user_event(struct cl_call *call, cl_event event, cl_int state)
{
    cl_int status = CALL_DRIVER(call, clSetUserEventStatus, event, state);
    if (status == CL_SUCCESS)
        user_events_note_set();
    return status;
}
