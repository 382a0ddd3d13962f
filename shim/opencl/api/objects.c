#include "opencl/api/objects.h"

#include "opencl/api/memory.h"
#include "opencl/diagnose/diagnose.h"
#include "opencl/driver/destructors.h"
#include "opencl/driver/devices.h"
#include "opencl/state/command_buffers.h"
#include "opencl/state/disguises.h"
#include "opencl/state/kernels.h"
#include "opencl/state/programs.h"
#include "opencl/state/queue_turns.h"
#include "opencl/state/split_events.h"
#include "policy/budget.h"

/* Every retain and release function has this type, but for which handle it points to. */
static cl_int call_with_handle(struct cl_call *call, void *handle)
{
    return CALL_DRIVER(call, clRetainEvent, handle);
}

struct object_link object_made(struct cl_call *call, void *handle, enum trace_kind kind)
{
    if (kind == KIND_BUFFER)
        return memory_made(call, handle);
    if (kind == KIND_CONTEXT)
        devices_record(call, handle);
    if (kind == KIND_PROGRAM)
        program_made(handle);
    return ledger_add(&call->base.origin, (struct new_object){.handle = handle, .kind = kind});
}

void *object_created(struct cl_call *call, void *handle, enum trace_kind kind)
{
    if (handle)
        object_made(call, handle, kind);
    return handle;
}

cl_int object_retain(struct cl_call *call, void *handle, enum trace_kind kind)
{
    cl_int status = call_with_handle(call, handle);
    if (status == CL_SUCCESS && kind == KIND_EVENT)
        split_event_ref(handle);
    if (status != CL_SUCCESS || ledger_retain(&call->base.origin, handle))
        return status;
    if (kind == KIND_PROGRAM)
        program_held_again(handle);
    if (kind == KIND_BUFFER)
        ledger_adopt(&call->base.origin, memory_describe(call, handle, NULL));
    else if (kind != KIND_SUB_DEVICE || device_has_parent(call, handle))
        ledger_adopt(&call->base.origin, (struct new_object){.handle = handle, .kind = kind});
    return status;
}

cl_int object_release(struct cl_call *call, void *handle, enum trace_kind kind)
{
    struct release release = ledger_release(&call->base.origin, handle, FAMILY_COUNTED, NULL);
    bool is_last = release.last != NULL;
    /* Records go before the handle does: another thread may be given the same one at once. */
    if (is_last && kind == KIND_KERNEL)
        kernel_released(call, handle);
    if (is_last && kind == KIND_EVENT)
        diagnose_event_release(call, handle);
    if (is_last && kind == KIND_PROGRAM)
        program_released(handle);
    if (kind == KIND_EVENT)
        split_event_unref(handle);
    if (is_last && kind == KIND_COMMAND_BUFFER)
        command_buffer_released(handle);
    if (is_last && (kind == KIND_EVENT || kind == KIND_QUEUE))
        disguise_forget(handle);
    if (is_last && kind == KIND_QUEUE)
        queue_forget_spoiling(handle);
    bool is_watched = is_last && kind == KIND_BUFFER && destructor_watch_free(call, release);
    if (is_last && kind == KIND_BUFFER)
        budget_refund(handle);

    cl_int status = call_with_handle(call, handle);

    if (!is_watched)
        return release_settle(release, status);
    ledger_await_free(release);
    return status;
}

cl_int release_settle(struct release release, cl_int status)
{
    if (status == CL_SUCCESS)
        ledger_confirm(release);
    else
        ledger_undo(release);
    return status;
}

cl_int object_queried(cl_int status, cl_uint name, size_t size, const void *value)
{
    static const cl_uint gives_handle[] = {
        CL_QUEUE_CONTEXT,   CL_QUEUE_DEVICE_DEFAULT,     CL_MEM_CONTEXT,    CL_IMAGE_BUFFER,
        CL_SAMPLER_CONTEXT, CL_MEM_ASSOCIATED_MEMOBJECT, CL_KERNEL_CONTEXT, CL_KERNEL_PROGRAM,
        CL_PROGRAM_CONTEXT, CL_EVENT_COMMAND_QUEUE,      CL_EVENT_CONTEXT,
    };
    void *handle;
    if (status != CL_SUCCESS || !value || size < sizeof handle)
        return status;
    /* Something else has kept it alive, so the program may use it again. */
    for (size_t i = 0; i < COUNT_OF(gives_handle); i++) {
        if (name == gives_handle[i])
            released_forget(*(void **)memcpy(&handle, value, sizeof handle));
    }
    return status;
}
