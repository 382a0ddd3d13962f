/* Copies and waits. */
#pragma once

#include "opencl/driver/call.h"

/* Waits for the queue, and records a step with the buffer's contents. */
void transfer_checksum_buffer(struct cl_call *call, cl_command_queue queue, cl_mem buffer,
                              const char *kernel, cl_uint argument);
