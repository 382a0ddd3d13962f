/* What each stub leads to. */
#pragma once

#include "formats/trace.h"
#include "runtime/modules.h"

enum layer {
    LAYER_DRIVER,
    LAYER_RUNTIME,
    LAYER_HIP,
    LAYER_NVRTC,
};

struct hook_row {
    char name[32];
    uint16_t since;
    uint8_t kind;
    void *hook;
};

/* One function of one library. It never changes, and is never freed. */
struct binding {
    struct trace_call call; /* named as it is written in source */
    void *real;
    const struct hook_row *row; /* NULL if only its failures are recorded */
    struct module module;
    enum layer layer;
    bool is_per_thread; /* stream 0 is the thread's own */
    bool is_silent;     /* generated code calls it before main(), whether or not a GPU is used */
};

/* NULL if nothing implements the function. `room` holds the result when there is no memory. */
const struct binding *binding_of_stub(uintptr_t stub, uintptr_t caller, struct binding *room);

/* For dlsym(): whether a name may be ours, and what to hand out in place of `real`. */
bool cuda_claims(const char *name);
void *cuda_wrap_symbol(const char *name, void *real);
/* The same for cuGetProcAddress(), which takes a name without its variant. */
void *cuda_wrap_versioned(const char *name, int version, bool is_per_thread, void *real);
/* Whether the shim reads the arguments of some variant of this function. */
bool cuda_has_hook(const char *name);

/* The driver that has been seen in use, if it is still loaded. */
bool cuda_find_driver(struct module *driver);
