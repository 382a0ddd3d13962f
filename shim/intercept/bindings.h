/* Where a call leads: one function of one loaded library. */
#pragma once

#include "formats/trace.h"
#include "runtime/modules.h"

enum api {
    API_OPENCL,
    API_CUDA_DRIVER,
    API_CUDA_RUNTIME,
    API_HIP,
    API_NVRTC,
    API_COUNT
};

enum {
    NO_ROW = -1
};

struct binding {
    void *real;           /* NULL if nothing defines the function */
    struct module module; /* the one that holds `real`, without its path */

    /* The rest is filled in by the API's describe_function. */
    enum api api;
    struct trace_call call;        /* named as it is written in source */
    int row;                       /* in the API's table of functions, or NO_ROW */
    bool is_silent;                /* called before main(), whether or not a GPU is used */
    unsigned traits;               /* CUDA's enum trait */
    const struct library *library; /* OpenCL's, for the shim's own calls */
};

/* Completes a binding for the function `name`. False if memory ran out. */
typedef bool describe_function(struct binding *binding, const char *name);

/* A binding that is yet to be described. */
struct binding binding_to(void *real);

/*
 * The lasting copy of a binding, or NULL when out of memory. It never changes and is never freed,
 * so threads share it without a lock. Equal bindings have the same copy.
 */
const struct binding *binding_keep(const struct binding *model);

/* The binding to an API that was kept last, or NULL. Its library may have been unloaded since. */
const struct binding *binding_latest(enum api api);
bool binding_is_loaded(const struct binding *binding);
