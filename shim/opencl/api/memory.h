/* Buffers, images and pipes. */
#pragma once

#include "opencl/driver/call.h"

/* Asks the driver. A view of another object has no bytes of its own. `parent` may be NULL. */
struct new_object memory_describe(struct cl_call *call, cl_mem memory, cl_mem *parent);
struct object_link memory_made(struct cl_call *call, cl_mem memory);
/* Tracks a new image or pipe. If it is over the budget, releases it and fails instead. */
cl_mem memory_admit(struct cl_call *call, cl_mem memory, cl_int *status);
