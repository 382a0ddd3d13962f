/*
 * The forwarder: one entry for all of CUDA, HIP and NVRTC.
 *
 * These have a thousand functions, whose parameters change between releases, and the shim is built
 * without their headers. So no function has a wrapper of its own. cuda_forward() takes every
 * register and stack word that an argument could be in, and passes them all on: to the function's
 * handler if it has a row in functions.def, and otherwise to the library. A function ignores the
 * words beyond its own, and so may a handler.
 *
 * Invariants:
 * - Every function that gets a stub returns a status, and fits in struct any_arguments.
 * - A shared runtime's calls to the driver are handled too, inside its own. They get the budget and
 *   the overrides, so that the runtime never hears of a failure that the shim can cure. Only the
 *   outermost call is recorded, and it inherits the facts that the inner ones found.
 * - Any other call inside a call passes straight through.
 * - The program sees the errno that the library left, and a runtime's last error as it would be.
 */
#include "cuda/api/forward.h"

#include "cuda/api/handlers.h"
#include "cuda/api/lookup.h"
#include "cuda/driver/failures.h"
#include "cuda/repair/overrides.h"
#include "record/call_log.h"
#include "record/retries.h"

static void *const handlers[CUDA_FUNCTION_COUNT] = {
#define HOOK(name, since, handler, kind) cuda_##handler,
#include "cuda/driver/functions.def"
#undef HOOK
};

static int handle(struct cuda_call *call)
{
    const struct binding *binding = call->base.binding;
    bool is_recorded = !call->base.is_inner && !binding->is_silent;
    uint64_t start_ns = is_recorded ? call_log_begin() : 0;
    int status = binding->row == NO_ROW ? cuda_proceed(call)
                                        : invoke(handlers[binding->row], &call->arguments);
    if (start_ns)
        call_log_end(start_ns, binding->call.name, call->subject, status);
    struct module module;
    if (status == GPU_STUB_LIBRARY && call->api == API_CUDA_DRIVER &&
        module_at((uintptr_t)binding->real, &module))
        text_printf(&call->facts, "library=%s\n", module.path);
    if (is_recorded && status != GPU_SUCCESS && status != GPU_NOT_READY)
        cuda_record_failure(call, status);
    if (is_recorded && status == GPU_SUCCESS)
        retries_note_success(&binding->call);
    if (call->base.is_inner)
        cuda_pass_facts_outward(call);
    return status;
}

/* It reads more words than its caller passed, which lie harmlessly in that caller's frame. */
UNSANITIZED int cuda_forward(double ticket, ANY_PARAMETERS)
{
    struct cuda_call call = {
        .stub = stub_of_ticket(ticket),
        .arguments = ANY_ARGUMENTS,
    };
    call_arrive(&call.base, call.stub, (uintptr_t)__builtin_return_address(0), cuda_describe);
    const struct binding *binding = call.base.binding;
    if (!binding->real)
        return GPU_NOT_SUPPORTED;
    if (!call_enter(&call.base))
        return invoke(binding->real, &call.arguments);

    call.api = binding->api;
    if (!binding->is_silent) /* or else the settings may not have been read */
        call.override = cuda_override_for(binding->row);
    int status = handle(&call);
    text_free(&call.facts);
    text_free(&call.log);
    call_leave(&call.base);
    return status;
}

/* No string functions: a sanitizer calls dlsym() before its own are ready. */
UNSANITIZED bool cuda_claims(const char *name)
{
    static const char prefixes[][8] = {"cu", "hip", "__cuda", "nvrtc"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t same = 0;
        while (prefixes[i][same] && prefixes[i][same] == name[same])
            same++;
        if (!prefixes[i][same] && ((name[same] >= 'A' && name[same] <= 'Z') ||
                                   (name[same] == 'd' && name[same + 1] == 'a')))
            return true;
    }
    return false;
}

void *cuda_wrap_symbol(const char *name, void *real)
{
    struct binding model = binding_to(real);
    cuda_describe(&model, name);
    return cuda_wrap(&model, name, cuda_forward);
}
