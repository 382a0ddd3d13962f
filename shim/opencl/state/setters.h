/* Makes sure that no argument of a kernel is set behind the shim's back, or knows when one was. */
#pragma once

#include "opencl/state/kernels.h"

/* A setter that api.def does not have was called on this kernel. */
void setters_note_unlisted_call(cl_kernel handle);
/* The program is given a function that could not be wrapped, which may be a setter. */
void setters_note_unwrapped(const char *name);

/* Why the kernel's record may lack an argument, as a literal. NULL if it is complete. */
const char *setters_doubt(struct cl_call *call, const struct kernel *kernel);
