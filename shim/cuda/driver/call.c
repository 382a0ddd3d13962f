#include "cuda/driver/call.h"

#include "formats/cuda_codes.h"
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

void *cuda_library_function(const struct cuda_call *call, const char *name)
{
    return module_symbol(&call->base.binding->module, name).address;
}

void *cuda_driver_function(const struct cuda_call *call, const char *name)
{
    if (call->api == API_CUDA_DRIVER)
        return cuda_library_function(call, name);
    const struct module *driver = call->api == API_HIP ? NULL : cuda_loaded_driver();
    return driver ? module_symbol(driver, name).address : NULL;
}

static void *find_peer(const struct cuda_call *call, const char *name, const char *suffix)
{
    char whole[64];
    snprintf(whole, sizeof whole, "%s%s%s", prefixes[call->api], name, suffix);
    return cuda_library_function(call, whole);
}

void *cuda_peer_function(const struct cuda_call *call, const char *name)
{
    void *function = NULL;
    for (size_t i = 0;
         cuda_has_trait(call, TRAIT_PER_THREAD) && !function && i < COUNT_OF(cuda_stream_suffixes);
         i++)
        function = find_peer(call, name, cuda_stream_suffixes[i]);
    return function ? function : find_peer(call, name, "");
}

static bool is_to_runtime(const struct cuda_call *call)
{
    return call->api == API_CUDA_RUNTIME || call->api == API_HIP;
}

bool cuda_may_ask_runtime(const struct cuda_call *call)
{
    return is_to_runtime(call) && PEER(call, PeekAtLastError) == GPU_SUCCESS;
}

int cuda_forget_error(const struct cuda_call *call, int status)
{
    if (status != GPU_SUCCESS)
        PEER(call, GetLastError);
    return status;
}

int cuda_end_question(const struct cuda_call *call, int answer)
{
    int device;
    /* Even a look at the last error counts as a call with that status. This one cannot fail now. */
    if (answer != GPU_SUCCESS && call->api == API_HIP && cuda_has_succeeded(call))
        PEER(call, GetDevice, &device);
    return answer;
}

/* Runtimes before 6.5 cannot name their codes. */
static const char *name_by_version(const struct cuda_call *call, int library_status)
{
    int version = 0;
    const char *name = cuda_old_name(library_status);
    if (!name)
        return NULL;
    /* It fails only if the runtime cannot start, and then with the error that is already there. */
    bool had_no_error = cuda_may_ask_runtime(call);
    int status = LIBRARY(call, cudaRuntimeGetVersion, &version);
    if (had_no_error)
        cuda_forget_error(call, status);
    return version > 0 && version <= LAST_CUDA_WITH_OLD_CODES ? name : NULL;
}

const char *cuda_error_name(const struct cuda_call *call, int library_status)
{
    const char *name = NULL;
    if (call->api == API_CUDA_DRIVER) {
        DRIVER(call, cuGetErrorName, library_status, &name);
        return name;
    }
    const char *(*name_of)(int) =
        find_peer(call, call->api == API_NVRTC ? "GetErrorString" : "GetErrorName", "");
    if (name_of)
        return name_of(library_status);
    return call->api == API_CUDA_RUNTIME ? name_by_version(call, library_status) : NULL;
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
    AS_THE_PROGRAM(&call->base, status = call->pass_on(call->base.binding->real, call->arguments));
    if (call->base.is_inner)
        return status;
    if (passed.subject)
        call->subject = passed.subject;
    if (passed.facts.length > 0)
        text_add(&call->facts, text_string(&passed.facts));
    forget_passed();
    return status;
}

static int note_status(struct cuda_call *call, int status)
{
    call->has_returned = true;
    call->status = call->library_status = status;
    /* A silent function may return nothing, and is called before the runtime has started. */
    if (status != GPU_SUCCESS && call->api == API_CUDA_RUNTIME && !call->base.binding->is_silent)
        call->status = cuda_modern_code(status, cuda_error_name(call, status));
    return call->status;
}

int cuda_library_status(const struct cuda_call *call, int status)
{
    return status == call->status ? call->library_status : status;
}

int cuda_proceed(struct cuda_call *call)
{
    bool had_no_error = call->override && cuda_may_ask_runtime(call);
    if (note_status(call, call_library(call)) != GPU_NOT_SUPPORTED || !call->override)
        return call->status;
    int status = call->pass_on(call->override, call->arguments);
    if (status == GPU_SUCCESS && had_no_error)
        cuda_forget_error(call, GPU_NOT_SUPPORTED);
    return status == GPU_NOT_SUPPORTED ? status : note_status(call, status);
}

void *cuda_stream(const struct cuda_call *call, void *stream)
{
    return !stream && cuda_has_trait(call, TRAIT_PER_THREAD) ? (void *)STREAM_PER_THREAD : stream;
}

bool cuda_is_capturing(const struct cuda_call *call, void *stream)
{
    int state = 0;
    void *asked = cuda_stream(call, stream);
    /* The legacy stream cannot be captured, and asking about it during a capture is an error. */
    if ((uintptr_t)asked < STREAM_PER_THREAD)
        return false;
    (void)ASK(call, StreamIsCapturing, asked, &state);
    return state != 0;
}
