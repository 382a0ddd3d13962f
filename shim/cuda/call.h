/* What every CUDA, HIP and NVRTC call gets. */
#pragma once

#include "base/text.h"
#include "cuda/bindings.h"
#include "cuda/stubs.h"
#include "formats/cuda_types.h"
#include "stack/origin.h"

/*
 * A shared runtime's calls to the driver are seen too, inside its own. Those get the workarounds,
 * so that the runtime never hears of the failure, but only the outermost call is recorded.
 */
struct cuda_call {
    const struct binding *binding;
    struct cuda_call *outer;
    struct any_arguments arguments;
    struct origin origin;
    int program_errno;

    /* For the record of a failure. Those of an inner call pass to the outer. */
    const char *subject;
    struct text facts; /* "name=value" lines, for shimreport to explain it with */
    struct text log;
};

extern PER_THREAD struct cuda_call *cuda_current;

/* Makes the program's call, with `call->arguments`. */
int cuda_proceed(struct cuda_call *call);

/* Calls of the shim's own. They take only integers and pointers, and fail if the function is
 * absent. */
#define WORDS(...)               \
    (const struct any_arguments) \
    {                            \
        .words = { __VA_ARGS__ } \
    }
int cuda_call_module(const struct module *module, const char *name,
                     const struct any_arguments *arguments);
int cuda_call_driver(const struct cuda_call *call, const char *name,
                     const struct any_arguments *arguments);
/* To the library being called, adding "cuda" or "hip" for a runtime, and the per-thread suffix if
 * any. */
int cuda_call_peer(const struct cuda_call *call, const char *name,
                   const struct any_arguments *arguments);
#define ASK_DRIVER(call, name, ...) cuda_call_driver(call, name, &WORDS(__VA_ARGS__))
#define ASK_PEER(call, name, ...) cuda_call_peer(call, name, &WORDS(__VA_ARGS__))

/* Whether a stream is being captured into a graph. Asking does not disturb the capture. */
bool cuda_is_capturing(const struct cuda_call *call, void *stream);

/* A runtime remembers its last failure. These two let a workaround leave that as it found it. */
bool cuda_has_pending_error(const struct cuda_call *call);
void cuda_forget_error(const struct cuda_call *call, bool was_pending);

void cuda_record_failure(struct cuda_call *call, int status);
