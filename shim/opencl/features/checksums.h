/* GPUSHIM_CHECKSUMS: what launches and copies leave in buffers. */
#pragma once

#include "opencl/features/observer.h"

/* Waits for the queue, and reads the buffer. For a copy, `kernel` is NULL and `argument` 0. */
void checksum_buffer(struct cl_call *call, cl_command_queue queue, cl_mem buffer,
                     const char *kernel, cl_uint argument);
