/*
 * A program's source is fixed when it is made. To build anything else for it, the shim makes a
 * second program, its substitute, and sends there every call that is about the code.
 *
 * The program never sees that handle. A substitute's kernels do not keep the program's own handle
 * alive, so the record does, until it ends with the last of them.
 */
#pragma once

#include "opencl/state/programs.h"

/* Takes over `substitute`, for a program that has none. */
void substitute_set(struct cl_call *call, struct program *program, cl_program substitute);
/* Before another build. False if it has kernels, and the driver forbids the build for that. */
bool substitute_drop(struct cl_call *call, struct program *program);

/* The handle that has a program's code: its substitute, or else `handle` itself. */
cl_program substitute_or_own(cl_program handle);
