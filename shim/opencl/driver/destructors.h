/* Whether a driver runs the destructor callbacks of memory objects. Some accept them and do not. */
#pragma once

#include "opencl/driver/call.h"

/* Whether the driver of `memory` has been seen to run one. */
bool driver_runs_destructors(struct cl_call *call, cl_mem memory);
