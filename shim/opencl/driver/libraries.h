/* The OpenCL libraries that are loaded: a loader, or a vendor's driver that is used directly. */
#pragma once

#include "opencl/driver/functions.h"

/* The record is reused once its library has been unloaded. */
struct library {
    struct library *next;
    uintptr_t start;       /* of its module */
    unsigned epoch;        /* when it was last known to be there */
    bool is_beneath_layer; /* the functions are from a loader's table: see layers.h */
    void *defined[OPENCL_FUNCTION_COUNT]; /* NULL where it has no such symbol */
    void *real[OPENCL_FUNCTION_COUNT];    /* the same after overrides.h; never NULL */
};

void library_define(struct library *library, uintptr_t start,
                    void *const defined[OPENCL_FUNCTION_COUNT]);

/* A function of a library, typed as the Khronos headers declare it. */
#define CL(library, name) ((__typeof__(&(name)))(library)->real[ID_##name])

/* A describe_function. The binding's library is the one that holds it, unless it has one. */
bool opencl_describe(struct binding *binding, const char *name);

/* The wrapper of each function, by number. They are in the last layer, which passes them down. */
typedef void *const *wrapper_table;

enum {
    UNLISTED_WRAPPER = OPENCL_FUNCTION_COUNT /* serves every function that api.def lacks */
};

/*
 * What to hand the program in place of `real`, the function `name`. The shim's own calls
 * will go to `library`; if that is NULL, to the one that holds `real`.
 */
void *opencl_wrap(const char *name, void *real, const struct library *library,
                  wrapper_table wrappers);

/* Whether a symbol that is named like a function is data instead. */
bool opencl_is_variable(const void *symbol);

/* What to call for a binding: its own function, unless that is overridden. */
void *opencl_target(const struct binding *binding);
