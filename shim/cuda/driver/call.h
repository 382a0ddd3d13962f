/* One CUDA, HIP or NVRTC call, and how the shim makes calls of its own during it. */
#pragma once

#include "base/text.h"
#include "cuda/driver/function_types.h"
#include "cuda/driver/functions.h"
#include "intercept/call.h"

/* Calls `function`, which has the call's own type, with the program's arguments. */
typedef int cuda_passer(void *function, const void *arguments);

struct cuda_call {
    struct call base;
    enum api api;
    enum trace_kind kind; /* of what it makes or frees; its row's, unless a handler knows better */
    cuda_passer *pass_on;
    const void *arguments;
    void *override; /* for a library that does not support the function; may be NULL */

    /* Handlers see today's numbers. The program gets the one that its library gave. */
    bool has_returned;
    int status;
    int library_status;

    /* For the record of a failure. Those of an inner call pass to the outer. */
    const char *subject;
    struct text facts; /* "name=value" lines, for shimreport to explain it with */
    struct text log;
};

/* The call that an override is running for. */
static inline struct cuda_call *cuda_current(void)
{
    return (struct cuda_call *)thread_state.call;
}

static inline bool cuda_has_succeeded(const struct cuda_call *call)
{
    return call->has_returned && call->status == GPU_SUCCESS;
}

static inline bool cuda_has_trait(const struct cuda_call *call, enum trait trait)
{
    return call->base.binding->traits & trait;
}

/* Makes the program's call. If that is not supported, tries its override. */
int cuda_proceed(struct cuda_call *call);
/* The number that the call's library has for a status which its handler returned. */
int cuda_library_status(const struct cuda_call *call, int status);
/* The library's name for one of its own numbers, or NULL. It leaves the last error alone. */
const char *cuda_error_name(const struct cuda_call *call, int library_status);
/* Leaves an inner call's subject and facts for the outer one's cuda_proceed() to pick up. */
void cuda_pass_facts_outward(const struct cuda_call *inner);

/*
 * Calls of the shim's own. Each gives GPU_NOT_SUPPORTED if the function is absent.
 *
 * A runtime keeps a last error for each thread, and nothing can put one back. CUDA's is replaced by
 * any call that fails. Up to ROCm 6, HIP's is replaced by every call, even one that succeeds.
 * ROCm 7 has both sorts: CUDA's, and the old one for hipExtGetLastError(). The driver and NVRTC
 * have none. So:
 *
 *   DRIVER()       calls the CUDA driver, which is always safe.
 *   ASK_RUNTIME()  calls the runtime that the program is calling, but only while that holds no
 *                  error. It clears any error of its own. The name has no "cuda" or "hip".
 *   ASK()          asks the driver, whose objects are the CUDA runtime's too, or else the runtime.
 *   PEER()         is ASK_RUNTIME() with no care, and LIBRARY() takes a whole name. Use them
 *                  for work that stands in for the program's, or say why they are safe.
 */
#define DRIVER(call, name, ...) \
    CALL_IF_FOUND(name##_type, cuda_driver_function(call, #name), __VA_ARGS__)
#define LIBRARY(call, name, ...) \
    CALL_IF_FOUND(name##_type, cuda_library_function(call, #name), __VA_ARGS__)
#define PEER(call, name, ...) \
    CALL_IF_FOUND(hip##name##_type, cuda_peer_function(call, #name), __VA_ARGS__)
#define ASK_RUNTIME(call, name, ...)                                                     \
    cuda_end_question(call, cuda_may_ask_runtime(call)                                   \
                                ? cuda_forget_error(call, PEER(call, name, __VA_ARGS__)) \
                                : GPU_NOT_SUPPORTED)
#define ASK(call, name, ...)                                                      \
    (cuda_driver_function(call, "cu" #name) ? DRIVER(call, cu##name, __VA_ARGS__) \
                                            : ASK_RUNTIME(call, name, __VA_ARGS__))
#define CALL_IF_FOUND(type, address, ...)                 \
    ({                                                    \
        __typeof__(type) *found_ = address;               \
        found_ ? found_(__VA_ARGS__) : GPU_NOT_SUPPORTED; \
    })

void *cuda_driver_function(const struct cuda_call *call, const char *name);
void *cuda_library_function(const struct cuda_call *call, const char *name);
/* Adds the library's prefix, and the call's per-thread suffix if there is such a form. */
void *cuda_peer_function(const struct cuda_call *call, const char *name);
bool cuda_may_ask_runtime(const struct cuda_call *call);
/* Clears the runtime's last error unless `status` is success. Returns `status`. */
int cuda_forget_error(const struct cuda_call *call, int status);
/* Makes the status of HIP's latest call that of the program's again. Returns `answer`. */
int cuda_end_question(const struct cuda_call *call, int answer);

/* The driver that has been seen in use, or NULL if there is none or it has been unloaded. */
const struct module *cuda_loaded_driver(void);

/* A stream as the driver's plain functions know it: a per-thread call's stream 0 is another. */
void *cuda_stream(const struct cuda_call *call, void *stream);
/* Whether a stream is being captured into a graph. Asking does not disturb the capture. */
bool cuda_is_capturing(const struct cuda_call *call, void *stream);
