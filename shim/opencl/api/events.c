/* The event of an emulated command tells the type that the program enqueued. */
#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/state/disguises.h"

cl_int cl_get_event_info(struct cl_call *call, cl_event event, cl_event_info name, size_t size,
                         void *value, size_t *needed)
{
    cl_int status = CALL_DRIVER(call, clGetEventInfo, event, name, size, value, needed);
    cl_command_type type = name == CL_EVENT_COMMAND_TYPE ? disguise_of(event) : 0;
    if (status == CL_SUCCESS && value && type)
        memcpy(value, &type, sizeof type);
    return object_queried(status, name, size, value);
}
