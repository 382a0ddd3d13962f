#include "opencl/driver/call.h"

#include "opencl/api/entry.h"
#include "opencl/driver/errors.h"
#include "opencl/state/kernels.h"
#include "record/call_log.h"
#include "record/failures.h"

#include <stdlib.h>

_Atomic bool cl_has_unseen_objects;

static void report_released(struct cl_call *call)
{
    released_report_misuse(&call->base.origin, call->released,
                           call->is_release ? MISUSE_DOUBLE_RELEASE : MISUSE_USE_AFTER_RELEASE);
    call->released = NULL;
}

void cl_call_check_released(struct cl_call *call)
{
    if (!cl_has_unseen_objects)
        report_released(call);
}

/* Only now is it known that the driver could read the list. */
static void check_wait_list(struct cl_call *call)
{
    if (call->status != CL_SUCCESS && call->status != CL_INVALID_EVENT_WAIT_LIST &&
        call->status != CL_INVALID_EVENT)
        return;
    for (cl_uint i = 0; i < call->wait_count; i++) {
        bool is_new =
            call->status == CL_SUCCESS && call->event && *call->event == call->wait_list[i];
        if (!is_new)
            cl_call_note_handle(call, call->wait_list[i]);
    }
    if (call->released)
        cl_call_check_released(call);
}

static void record_failure(struct cl_call *call)
{
    cl_int code = call->status;
    bool is_allocation = starts_with(call->base.origin.call->name, "clCreateBuffer") ||
                         starts_with(call->base.origin.call->name, "clCreateImage");
    bool is_exhausted = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                        code == CL_OUT_OF_HOST_MEMORY;
    struct failure failure = {
        .code = code,
        .code_name = cl_error_name(code),
        .subject = call->subject,
        .detail = call->detail,
        .is_out_of_memory = !call->is_explained &&
                            (is_exhausted || (is_allocation && code == CL_INVALID_BUFFER_SIZE)),
        /* Asking for each type of device in turn is how programs find theirs. */
        .is_quiet = call->is_explained || code == CL_DEVICE_NOT_FOUND,
    };
    failure_record(&call->base.origin, &failure);
    free(call->detail);
    if (call->released)
        report_released(call);
}

static void record_event(struct cl_call *call)
{
    struct new_object made = {.handle = *call->event, .kind = KIND_EVENT};
    struct object_link event = ledger_add(&call->base.origin, made);
    for (size_t i = 0; i < COUNT_OF(call->memory) && call->memory[i]; i++)
        ledger_note_referrer(call->memory[i], event);
    if (call->launched)
        kernel_note_referrer(call->launched, event);
}

void cl_call_complete(struct cl_call *call)
{
    if (call->start_ns)
        call_log_end(call->start_ns, call->base.origin.call->name, call->subject, call->status);
    if (call->wait_list)
        check_wait_list(call);
    if (call->status != CL_SUCCESS)
        record_failure(call);
    else if (call->event && *call->event)
        record_event(call);
}
