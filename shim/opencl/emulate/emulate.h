/* The program's calls to functions that its driver or its library lacks. */
#pragma once

#include "opencl/driver/call.h"

/* Every OpenCL library has this function, so finding it finds the library. */
#define OPENCL_SIBLING "clGetPlatformIDs"

/* Where function `id` is lacked, points `call->real` at its emulation, or at one that fails. */
void emulate_if_lacked(struct cl_call *call, int id);

/* Whether it is a core function that an old library may lack. */
bool emulate_may_offer(const char *name);
/* A stub for such a function in the library of `sibling`, if a rule offers it. Otherwise NULL. */
void *emulate_offer(const char *name, void *sibling, wrapper_table wrappers);
