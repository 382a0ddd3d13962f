#include "cuda/call.h"

#include "intercept/call.h"
#include "record/call_log.h"

PER_THREAD struct cuda_call *cuda_current;

#define AS_WORD(n) w##n,
#define FROM_ARGUMENTS(n) arguments->words[n],

static int invoke(void *function, const struct any_arguments *arguments)
{
    return ((any_function *)function)(EACH_WORD(FROM_ARGUMENTS) arguments->reals[0],
                                      arguments->reals[1]);
}

int cuda_proceed(struct cuda_call *call)
{
    errno = call->program_errno;
    int status = invoke(call->binding->real, &call->arguments);
    call->program_errno = errno;
    return status;
}

static void hand_over(struct cuda_call *inner, struct cuda_call *outer)
{
    if (inner->subject)
        outer->subject = inner->subject;
    if (inner->facts.length > 0)
        text_add(&outer->facts, text_string(&inner->facts));
}

static int run(struct cuda_call *call)
{
    const struct binding *binding = call->binding;
    bool is_recorded = !call->outer && !binding->is_silent;
    if (!binding->is_silent && !process_is_started)
        process_start();
    uint64_t start_ns = is_recorded ? call_log_begin() : 0;
    int status = binding->row ? invoke(binding->row->hook, &call->arguments) : cuda_proceed(call);
    if (start_ns)
        call_log_end(start_ns, binding->call.name, call->subject, status);
    if (status == GPU_STUB_LIBRARY && binding->layer == LAYER_DRIVER)
        text_printf(&call->facts, "library=%s\n", binding->module.path);
    if (is_recorded && status != GPU_SUCCESS && status != GPU_NOT_READY)
        cuda_record_failure(call, status);
    if (call->outer)
        hand_over(call, call->outer);
    return status;
}

/* It reads more words than its caller passed, which lie harmlessly in that caller's frame. */
UNSANITIZED int cuda_forward(ANY_PARAMETERS, double stub)
{
    uintptr_t address;
    memcpy(&address, &stub, sizeof address);
    struct cuda_call *outer = cuda_current;
    uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    /* A library that we called has jumped to one of our stubs, leaving us as the caller. */
    if (outer && module_holds(module_self(), caller))
        caller = (uintptr_t)outer->binding->real;
    struct binding room;
    const struct binding *binding = binding_of_stub(address, caller, &room);
    if (!binding)
        return GPU_NOT_SUPPORTED;
    struct cuda_call call = {binding,
                             outer,
                             {{EACH_WORD(AS_WORD)}, {f0, f1}},
                             {&binding->call, .caller = caller},
                             .program_errno = errno};
    bool is_runtimes_call =
        outer && outer->binding->layer != LAYER_DRIVER && binding->layer == LAYER_DRIVER;
    if (call_in_progress.library || (outer && !is_runtimes_call))
        return invoke(binding->real, &call.arguments);

    cuda_current = &call;
    int status = run(&call);
    cuda_current = outer;
    if (call.facts.data || call.log.data) {
        text_free(&call.facts);
        text_free(&call.log);
    }
    errno = call.program_errno;
    return status;
}

int cuda_call_module(const struct module *module, const char *name,
                     const struct any_arguments *arguments)
{
    void *function = module_symbol(module, name).address;
    return function ? invoke(function, arguments) : GPU_NOT_SUPPORTED;
}

int cuda_call_driver(const struct cuda_call *call, const char *name,
                     const struct any_arguments *arguments)
{
    struct module driver = call->binding->module;
    if (call->binding->layer != LAYER_DRIVER &&
        (call->binding->layer == LAYER_HIP || !cuda_find_driver(&driver)))
        return GPU_NOT_SUPPORTED;
    return cuda_call_module(&driver, name, arguments);
}

int cuda_call_peer(const struct cuda_call *call, const char *name,
                   const struct any_arguments *arguments)
{
    static const char prefixes[][8] = {"cu", "cuda", "hip", "nvrtc"};
    static const char suffixes[][8] = {"_ptsz", "_ptds", ""};
    for (size_t i = call->binding->is_per_thread ? 0 : 2; i < COUNT_OF(suffixes); i++) {
        char whole[64];
        stpcpy(stpcpy(stpcpy(whole, prefixes[call->binding->layer]), name), suffixes[i]);
        void *function = module_symbol(&call->binding->module, whole).address;
        if (function)
            return invoke(function, arguments);
    }
    return GPU_NOT_SUPPORTED;
}

bool cuda_is_capturing(const struct cuda_call *call, void *stream)
{
    int state = 0;
    word asked = !stream && call->binding->is_per_thread ? STREAM_PER_THREAD : (word)stream;
    /* The legacy stream cannot be captured, and asking about it during a capture is an error. */
    if (asked < STREAM_PER_THREAD)
        return false;
    /* The driver first: a runtime would remember a failure. */
    if (ASK_DRIVER(call, "cuStreamIsCapturing", asked, (word)&state) == GPU_NOT_SUPPORTED &&
        !cuda_has_pending_error(call)) {
        ASK_PEER(call, "StreamIsCapturing", asked, (word)&state);
        cuda_forget_error(call, false);
    }
    return state != 0;
}

bool cuda_has_pending_error(const struct cuda_call *call)
{
    return call->binding->layer != LAYER_DRIVER &&
           ASK_PEER(call, "PeekAtLastError", 0) != GPU_SUCCESS;
}

void cuda_forget_error(const struct cuda_call *call, bool was_pending)
{
    if (call->binding->layer != LAYER_DRIVER && !was_pending)
        ASK_PEER(call, "GetLastError", 0);
}
