/* What a device says of itself. Each answer is 0, or empty, if it does not say. */
#pragma once

#include "opencl/driver/call.h"

/* For a query whose answer is a whole number, of any width. */
uint64_t device_number(struct cl_call *call, cl_device_id device, cl_device_info query);
/* The largest such answer among a context's devices: an object needs to fit only one of them. */
uint64_t context_number(struct cl_call *call, cl_context context, cl_device_info query);
/* Returns the text, or NULL. */
const char *device_text(struct cl_call *call, cl_device_id device, cl_device_info query,
                        struct text *answer);
/* For CL_DEVICE_VERSION or CL_DEVICE_OPENCL_C_VERSION: 12 for 1.2. */
unsigned device_version(struct cl_call *call, cl_device_id device, cl_device_info query);
/* False if the driver does not take it for a context. */
bool context_has_devices(struct cl_call *call, cl_context context);
/* The bits that every device of the context has. False if one of them does not answer. */
bool context_common_bits(struct cl_call *call, cl_context context, cl_device_info query,
                         cl_bitfield *common);
