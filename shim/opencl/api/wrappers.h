/* The wrappers of OpenCL's functions. wrappers.c says how they are made. */
#pragma once

/* For OpenCL's row of the interceptors, in dlsym.c. */
void *opencl_wrap_symbol(const char *name, void *real);
