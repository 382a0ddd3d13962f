/* The names of OpenCL's error codes. */
#pragma once

#include "formats/opencl_types.h"

/* NULL for a code that has none. */
const char *cl_error_name(cl_int code);
