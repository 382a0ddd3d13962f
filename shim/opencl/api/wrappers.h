/* The wrappers of OpenCL's functions. wrappers.c says how they are made. */
#pragma once

#include "opencl/driver/libraries.h"

/* For OpenCL's row of the interceptors, in dlsym.c. */
void *opencl_wrap_symbol(const char *name, void *real);
/* What a lookup finds in place of a function that the library of `sibling` lacks. May be NULL. */
void *opencl_offer_symbol(const char *name, void *sibling);
/* For a layer's table: the stub for the function `id` of the table beneath, or NULL. */
void *opencl_wrap_slot(int id, const struct library *beneath);
