/* The OpenCL functions, by number, and how the shim makes calls of its own. */
#pragma once

#include "formats/opencl_types.h"
#include "intercept/api.h"

enum {
#define API(name, ...) ID_##name,
#include "opencl/driver/api.def"
#undef API
    OPENCL_FUNCTION_COUNT
};

extern struct api opencl_api;

/* For dlsym(). */
bool opencl_claims(const char *name);
void *opencl_wrap_symbol(const char *name, void *real);

/* A function of a library, typed as the Khronos headers declare it. */
#define CL(library, name) ((__typeof__(&(name)))(library)->real[ID_##name])
