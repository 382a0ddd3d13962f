/* The kernels that an adapted build has left out, and the errors that a program gets for them. */
#pragma once

#include "clc/dialect.h"
#include "opencl/state/programs.h"

/* False when out of memory. */
bool omissions_keep(struct program *program, struct omissions omissions);
/* A linked program lacks what its inputs lack. */
void omissions_inherit(cl_program linked, cl_uint count, const cl_program *inputs);

/* Whether this kernel, or with no name any kernel, was left out. If so, the call gets the reason.
 */
bool omissions_explain(struct cl_call *call, cl_program handle, const char *name);
