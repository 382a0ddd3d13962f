#include "opencl/driver/call.h"

_Atomic bool cl_has_unseen_objects;

void cl_call_note_handle(struct cl_call *call, const void *handle)
{
    if (is_released(handle))
        call->released = handle;
}

void cl_call_note_memory(struct cl_call *call, cl_mem memory)
{
    cl_call_note_handle(call, memory);
    call->memory[call->memory[0] ? 1 : 0] = memory;
}

RARE void cl_call_report_released(struct cl_call *call)
{
    if (call->released)
        released_report_misuse(&call->base.origin, call->released,
                               call->is_release ? MISUSE_DOUBLE_RELEASE : MISUSE_USE_AFTER_RELEASE);
    call->released = NULL;
}

void cl_call_check_released(struct cl_call *call)
{
    if (call->released && !cl_has_unseen_objects)
        cl_call_report_released(call);
}
