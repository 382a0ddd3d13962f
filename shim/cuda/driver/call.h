/* One CUDA, HIP or NVRTC call, and how the shim makes calls of its own during it. */
#pragma once

#include "base/text.h"
#include "cuda/driver/functions.h"
#include "formats/cuda_types.h"
#include "intercept/any_arguments.h"
#include "intercept/call.h"

struct cuda_call {
    struct call base;
    enum api api;
    struct stub *stub; /* the one that it came by */
    struct any_arguments arguments;
    void *override; /* for a library that does not support the function; may be NULL */

    /* For the record of a failure. Those of an inner call pass to the outer. */
    const char *subject;
    struct text facts; /* "name=value" lines, for shimreport to explain it with */
    struct text log;
};

/* The call that a handler or an override is running for. */
static inline struct cuda_call *cuda_current(void)
{
    return (struct cuda_call *)thread_state.call;
}

static inline bool cuda_has_trait(const struct cuda_call *call, enum trait trait)
{
    return call->base.binding->traits & trait;
}

/* Of the object that the call makes or frees. Its function must have a row. */
static inline enum trace_kind cuda_kind(const struct cuda_call *call)
{
    return cuda_functions[call->base.binding->row].kind;
}

/* Makes the program's call, with `call->arguments`. If that is not supported, tries its override.
 */
int cuda_proceed(struct cuda_call *call);
/* Leaves an inner call's subject and facts for the outer one's cuda_proceed() to pick up. */
void cuda_pass_facts_outward(const struct cuda_call *inner);

/*
 * Calls of the shim's own. They take only integers and pointers, and give GPU_NOT_SUPPORTED if the
 * function is absent. DRIVER() calls the CUDA driver, by a whole name. PEER() calls the library
 * that the program is calling, and adds its prefix and the call's per-thread suffix to the name.
 */
#define DRIVER(call, name, ...) \
    cuda_call_driver(call, name, &(const struct any_arguments){.words = {__VA_ARGS__}})
#define PEER(call, name, ...) \
    cuda_call_peer(call, name, &(const struct any_arguments){.words = {__VA_ARGS__}})
int cuda_call_driver(const struct cuda_call *call, const char *name,
                     const struct any_arguments *arguments);
int cuda_call_peer(const struct cuda_call *call, const char *name,
                   const struct any_arguments *arguments);

/* The driver that has been seen in use, or NULL if there is none or it has been unloaded. */
const struct module *cuda_loaded_driver(void);

/* A stream as the driver's plain functions know it: a per-thread call's stream 0 is another. */
word cuda_stream(const struct cuda_call *call, void *stream);
/* Whether a stream is being captured into a graph. Asking does not disturb the capture. */
bool cuda_is_capturing(const struct cuda_call *call, void *stream);
