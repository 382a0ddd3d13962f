/* What the emulations share. Each runs inside the program's call, in place of the driver's
 * function. */
#pragma once

#include "opencl/driver/call.h"

#define EMULATED(name) __typeof__(name) emulated_##name;
#include "opencl/emulate/emulations.def"
#undef EMULATED

/* A function of the driver of `handle`. It fails if that is lacked too. */
#define USING(handle, name) DRIVER_OF((struct cl_call *)thread_state.call, handle, name)

/* The part of an enqueue's arguments that every command has. */
struct command {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
};

/* A new buffer in the queue's context, with a copy of `data`. The driver keeps it while in use. */
cl_mem command_stage(struct command command, void *data, size_t size, cl_int *status);
/* Enqueues a command that only waits, as a marker does. */
cl_int command_mark(struct command command);
/* Returns `status`. If that is success, the command's event will tell the program this type. */
cl_int command_conclude(struct command command, cl_command_type type, cl_int status);
