/*
 * Invariants:
 * - A shared runtime's calls to the driver are handled too, inside its own. They get the budget and
 *   the overrides, so that the runtime never hears of a failure that the shim can cure. Only the
 *   outermost call is recorded, and it inherits the facts that the inner ones found.
 * - Any other call inside a call passes straight through.
 * - The program sees the errno that the library left, and a runtime's last error as it would be.
 */
#include "cuda/api/entry.h"

#include "cuda/driver/failures.h"
#include "cuda/repair/overrides.h"
#include "cuda/state/graphs.h"
#include "record/call_log.h"
#include "record/retries.h"
#include "record/unfollowed.h"

static void record_outcome(struct cuda_call *call, int status)
{
    if (status == GPU_SUCCESS) {
        retries_note_success(&call->base.binding->call);
        if (cuda_has_trait(call, TRAIT_UNTRACKED))
            unfollowed_record(&call->base.origin);
    } else if (status != GPU_NOT_READY) {
        cuda_record_failure(call, status);
    }
}

static int handle(struct cuda_call *call, const struct hook *hook)
{
    const struct binding *binding = call->base.binding;
    bool is_recorded = !call->base.is_inner && !binding->is_silent;
    uint64_t start_ns = is_recorded ? call_log_begin() : 0;
    if (cuda_has_trait(call, TRAIT_BEGINS_CAPTURE))
        graphs_expect_captures();
    int status = hook->handle(call, call->arguments);
    if (start_ns)
        call_log_end(start_ns, binding->call.name, call->subject,
                     cuda_library_status(call, status));
    struct module module;
    if (status == GPU_STUB_LIBRARY && call->api == API_CUDA_DRIVER &&
        module_at((uintptr_t)binding->real, &module))
        text_printf(&call->facts, "library=%s\n", module.path);
    if (is_recorded)
        record_outcome(call, status);
    if (call->base.is_inner)
        cuda_pass_facts_outward(call);
    return cuda_library_status(call, status);
}

int cuda_enter(double ticket, void *caller, const struct hook *hook, const void *arguments)
{
    struct cuda_call call = {.pass_on = hook->pass_on, .arguments = arguments};
    call_arrive(&call.base, stub_of_ticket(ticket), (uintptr_t)caller, cuda_describe);
    const struct binding *binding = call.base.binding;
    if (!binding->real)
        return GPU_NOT_SUPPORTED;
    if (!call_enter(&call.base))
        return hook->pass_on(binding->real, arguments);

    call.api = binding->api;
    call.kind = binding->row == NO_ROW ? KIND_COUNT : cuda_functions[binding->row].kind;
    if (!binding->is_silent) /* or else the settings may not have been read */
        call.override = cuda_override_for(binding->row);
    int status = handle(&call, hook);
    text_free(&call.facts);
    text_free(&call.log);
    call_leave(&call.base);
    return status;
}
