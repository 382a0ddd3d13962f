/* The names of OpenCL's error codes. */
#pragma once

#include "opencl/driver/types.h"

/* NULL for a code that has none. */
const char *cl_error_name(cl_int code);
