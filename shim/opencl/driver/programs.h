/* Questions that the shim asks a driver about programs and kernels. */
#pragma once

#include "opencl/driver/call.h"

enum {
    MAX_PROGRAM_DEVICES = 16
};

/* Appends the compiler's log for one device. */
void program_add_log(struct cl_call *call, cl_program handle, cl_device_id device,
                     struct text *log);
/* The first log that any of its context's devices has, to be freed by the caller. */
char *program_ask_log(struct cl_call *call, cl_program handle);
/* Whether the driver says that its last build for the device has failed, or is not over. */
bool program_lacks_code(struct cl_call *call, cl_program handle, cl_device_id device);
/* Fills arrays of MAX_PROGRAM_DEVICES. Returns how many devices it has, or 0 if it cannot tell. */
size_t program_binary_sizes(struct cl_call *call, cl_program handle, cl_device_id *devices,
                            size_t *sizes);
/* Some drivers count a program among its context's references, and some do not. */
cl_uint program_context_references(struct cl_call *call, cl_context context);
/* Appends its binary for one device. Some drivers compile a second time for that. */
bool program_ask_binary(struct cl_call *call, cl_program handle, cl_device_id device,
                        struct text *binary);
/* All its kernels, for the caller to release and free. If that fails, `count` is 0. */
cl_kernel *program_make_kernels(struct cl_call *call, cl_program handle, cl_uint *count);

/* To be freed by the caller. NULL when out of memory. */
char *kernel_ask_name(struct cl_call *call, cl_kernel handle);
