/* Functions that programs look up, through dlsym() or OpenCL itself. */
#pragma once

#include "opencl/driver/call.h"

/* Whether the shim wraps a function of this name. Safe before a sanitizer has started. */
bool opencl_claims(const char *name);
/* Like opencl_wrap(), for any name that is claimed. */
void *wrap_claimed(const char *name, void *real, const struct library *library,
                   wrapper_table wrappers);

/* What to hand the program in place of `real`, which the driver has looked up for it. */
void *extension_wrap(const struct cl_call *call, const char *name, void *real);
