/* Events, as far as emulation shows in them. */
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/emulate/user_events.h"
#include "opencl/state/disguises.h"

cl_event cl_create_user_event(struct cl_call *call, cl_context context, cl_int *status)
{
    cl_event event = CALL_DRIVER(call, clCreateUserEvent, context, status);
    if (event)
        user_events_note_made();
    return object_created(call, event, KIND_EVENT);
}

cl_int cl_get_event_info(struct cl_call *call, cl_event event, cl_event_info name, size_t size,
                         void *value, size_t *needed)
{
    cl_int status = CALL_DRIVER(call, clGetEventInfo, event, name, size, value, needed);
    cl_command_type type = name == CL_EVENT_COMMAND_TYPE ? disguise_of(event) : 0;
    if (status == CL_SUCCESS && value && type)
        memcpy(value, &type, sizeof type);
    return object_queried(status, name, size, value);
}
