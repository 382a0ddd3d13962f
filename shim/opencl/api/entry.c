/*
 * What every OpenCL wrapper does before and after its handler. Entering finds the real function
 * from the stub's ticket, and decides whose call it is. Leaving records what the wrapper and the
 * handler noted in the call: its failure, or the event that it made.
 *
 * Invariants:
 * - A driver's own call is never entered, so it is neither recorded nor repaired.
 * - A call that was entered is left at most once. runtime/host.h says what happens if never.
 * - A wait list is read only after the driver has shown that it could read it.
 */
#include "opencl/api/entry.h"

#include "formats/opencl_errors.h"
#include "intercept/imports.h"
#include "opencl/api/layered_calls.h"
#include "opencl/driver/layers.h"
#include "opencl/driver/overrides.h"
#include "opencl/state/kernels.h"
#include "opencl/state/linked.h"
#include "opencl/state/queue_turns.h"
#include "opencl/state/unseen.h"
#include "record/call_log.h"
#include "record/failures.h"
#include "record/retries.h"

#include <stdlib.h>

static void notice_new_modules(struct cl_call *call)
{
    linked_follow(call);
    unseen_search();
}

bool cl_call_enter(struct cl_call *call, double ticket, void *return_address)
{
    struct stub *stub = stub_of_ticket(ticket);
    uintptr_t caller = (uintptr_t)return_address;
    call_arrive(&call->base, stub, caller, opencl_describe);
    const struct binding *binding = call->base.binding;
    call->real = opencl_target(binding);
    /* A driver's own threads are inside no call, but they are known by where they call from. */
    bool is_drivers_own = stub->name && module_holds(&binding->module, caller);
    if (is_drivers_own || !binding->library || (layers && !layered_call_arrive(&call->base)) ||
        !call_enter(&call->base))
        return false;
    if (call->wrappers && imports_may_be_new())
        notice_new_modules(call);
    call->start_ns = call_log_begin();
    return true;
}

void cl_call_share_turn(struct cl_call *call, int id)
{
    if (!starts_with(call->base.origin.call->name, "clEnqueue"))
        return;
    bool has_queue_first = id != NO_ROW && id != ID_clEnqueueCommandBufferKHR;
    if (queue_turn_share(call, has_queue_first ? (cl_command_queue)call->owner : NULL))
        return;
    call->real = override_that_fails(id);
    diagnosis_add_cause(&call->diagnosis,
                        "A split launch on this queue was left half done, so its output is wrong.");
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
    cl_call_check_released(call);
}

RARE static void record_failure(struct cl_call *call)
{
    cl_int code = call->status;
    bool is_exhausted = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
                        code == CL_OUT_OF_HOST_MEMORY;
    struct failure failure = {
        .code = code,
        .code_name = cl_error_name(code),
        .subject = call->subject,
        .detail = call->detail,
        .facts = call->diagnosis ? call->diagnosis->facts.data : NULL,
        .diagnosis = call->diagnosis,
        .is_out_of_memory =
            !call->is_explained &&
            (is_exhausted || (call->is_allocation && code == CL_INVALID_BUFFER_SIZE)),
        /* Asking for each type of device in turn is how programs find theirs. */
        .is_quiet = (call->is_explained && !call->diagnosis) || code == CL_DEVICE_NOT_FOUND,
    };
    failure_record(&call->base.origin, &failure);
    free(call->detail);
    diagnosis_free(call->diagnosis);
    cl_call_report_released(call);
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

__attribute__((always_inline)) static inline void record(struct cl_call *call)
{
    if (call->turn.object)
        claim_undo(&call->turn);
    if (call->start_ns)
        call_log_end(call->start_ns, call->base.origin.call->name, call->subject, call->status);
    if (call->wait_list)
        check_wait_list(call);
    if (call->status == CL_SUCCESS)
        retries_note_success(call->base.origin.call);
    if (call->status != CL_SUCCESS)
        record_failure(call);
    else if (call->event && *call->event)
        record_event(call);
}

void cl_call_record(struct cl_call *call)
{
    record(call);
}

void cl_call_leave(struct cl_call *call)
{
    record(call);
    call_leave(&call->base);
}
