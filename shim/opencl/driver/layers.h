/* The ICD Loaders that have taken the shim as a layer. api/layer.c says how that works. */
#pragma once

#include "opencl/driver/libraries.h"

enum {
    DISPATCH_SLOTS = 149 /* of OpenCL 3.0 */
};

/* It is never freed, and is used again for a loader that comes back with the same functions. */
struct layer {
    struct layer *next;
    struct library beneath;         /* the next layer's functions, or the loader's inner ones */
    void *table[DISPATCH_SLOTS];    /* the stubs that lead to them */
    _Atomic uintptr_t loader_start; /* of its module; 0 once that is known to be unloaded */
};

extern struct layer *_Atomic layers;

/* `defined` is by the functions' numbers. NULL when out of memory. */
struct layer *layers_add(const struct module *loader, void *const defined[OPENCL_FUNCTION_COUNT]);
/* For after dlclose(): another loader, with no layers, may get the same addresses. */
void layers_forget_unloaded(void);
/* Whether the binding is to a loader's export that passes its calls on to the shim's layer. */
bool layers_will_see(const struct binding *binding);
