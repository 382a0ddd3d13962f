/* Records the limits that a program reads, since it may give up over them without a failed call. */
#pragma once

#include "opencl/driver/call.h"

/*
 * `told` is the `size` bytes of the answer that the program got. `cause` is the rule or setting
 * that may have changed it, or 0.
 */
void limits_note_device(struct cl_call *call, cl_device_id id, cl_device_info name,
                        const void *told, size_t size, trace_ref cause);
void limits_note_kernel(const char *kernel, const void *told, size_t stated, trace_ref cause);
