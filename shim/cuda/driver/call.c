#include "cuda/driver/call.h"

#include "runtime/host.h"
#include "runtime/symbols.h"

#include <stdio.h>

static const char *const prefixes[API_COUNT] = {[API_CUDA_DRIVER] = "cu",
                                                [API_CUDA_RUNTIME] = "cuda",
                                                [API_HIP] = "hip",
                                                [API_NVRTC] = "nvrtc"};

const struct module *cuda_loaded_driver(void)
{
    static _Atomic unsigned checked_epoch;
    const struct binding *binding = binding_latest(API_CUDA_DRIVER);
    unsigned epoch = modules_epoch;
    if (!binding || (checked_epoch != epoch && !binding_is_loaded(binding)))
        return NULL;
    checked_epoch = epoch;
    return &binding->module;
}

int cuda_call_driver(const struct cuda_call *call, const char *name,
                     const struct any_arguments *arguments)
{
    if (call->api == API_HIP)
        return GPU_NOT_SUPPORTED;
    const struct module *driver =
        call->api == API_CUDA_DRIVER ? &call->base.binding->module : cuda_loaded_driver();
    void *function = driver ? module_symbol(driver, name).address : NULL;
    return function ? invoke(function, arguments) : GPU_NOT_SUPPORTED;
}

static void *find_peer(const struct cuda_call *call, const char *name, const char *suffix)
{
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s%s", prefixes[call->api], name, suffix);
    return module_symbol(&call->base.binding->module, whole).address;
}

int cuda_call_peer(const struct cuda_call *call, const char *name,
                   const struct any_arguments *arguments)
{
    bool is_per_thread = cuda_has_trait(call, TRAIT_PER_THREAD);
    void *function = is_per_thread ? find_peer(call, name, "_ptsz") : NULL;
    if (!function && is_per_thread)
        function = find_peer(call, name, "_ptds");
    if (!function)
        function = find_peer(call, name, "");
    return function ? invoke(function, arguments) : GPU_NOT_SUPPORTED;
}

/* A runtime remembers its last failure. These two let the shim leave that as it found it. */
static bool has_pending_error(const struct cuda_call *call)
{
    return call->api != API_CUDA_DRIVER && PEER(call, "PeekAtLastError", 0) != GPU_SUCCESS;
}

static void forget_error(const struct cuda_call *call)
{
    if (call->api != API_CUDA_DRIVER)
        PEER(call, "GetLastError", 0);
}

/* Not written into the outer call, whose frame may have been abandoned. */
static PER_THREAD struct {
    const char *subject;
    struct text facts;
} passed;

static void forget_passed(void)
{
    struct text facts = passed.facts;
    passed = (__typeof__(passed)){0};
    text_free(&facts);
}

void cuda_pass_facts_outward(const struct cuda_call *inner)
{
    /* A call of the shim's own says nothing about the program's. */
    if (inner->base.outer.place != IN_DRIVER)
        return;
    if (inner->subject)
        passed.subject = inner->subject;
    if (inner->facts.length > 0) {
        SCOPED_UNINTERRUPTED;
        text_add(&passed.facts, text_string(&inner->facts));
    }
}

static int call_library(struct cuda_call *call)
{
    int status;
    if (!call->base.is_inner)
        forget_passed();
    AS_THE_PROGRAM(&call->base, status = invoke(call->base.binding->real, &call->arguments));
    if (call->base.is_inner)
        return status;
    if (passed.subject)
        call->subject = passed.subject;
    if (passed.facts.length > 0)
        text_add(&call->facts, text_string(&passed.facts));
    forget_passed();
    return status;
}

int cuda_proceed(struct cuda_call *call)
{
    bool had_error = call->override && has_pending_error(call);
    int status = call_library(call);
    if (status != GPU_NOT_SUPPORTED || !call->override)
        return status;
    status = invoke(call->override, &call->arguments);
    if (status == GPU_SUCCESS && !had_error)
        forget_error(call);
    return status;
}

word cuda_stream(const struct cuda_call *call, void *stream)
{
    return !stream && cuda_has_trait(call, TRAIT_PER_THREAD) ? STREAM_PER_THREAD : (word)stream;
}

bool cuda_is_capturing(const struct cuda_call *call, void *stream)
{
    int state = 0;
    word asked = cuda_stream(call, stream);
    /* The legacy stream cannot be captured, and asking about it during a capture is an error. */
    if (asked < STREAM_PER_THREAD)
        return false;
    /* The driver first: a runtime would remember a failure. */
    if (DRIVER(call, "cuStreamIsCapturing", asked, (word)&state) == GPU_NOT_SUPPORTED &&
        !has_pending_error(call)) {
        PEER(call, "StreamIsCapturing", asked, (word)&state);
        forget_error(call);
    }
    return state != 0;
}
