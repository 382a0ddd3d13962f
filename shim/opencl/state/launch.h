/* One kernel launch, on its way from the program to the driver. */
#pragma once

#include "opencl/state/kernels.h"

struct launch {
    struct cl_call *call;

    /* The arguments of clEnqueueNDRangeKernel(). */
    cl_command_queue queue;
    cl_kernel handle;
    cl_uint dimensions;
    const size_t *offset;
    const size_t *global;
    const size_t *local;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;

    struct kernel *kernel; /* NULL if its creation was not seen */
    cl_event own_event;    /* one that the program did not ask for; released with the launch */
    cl_int status;         /* once the driver has answered */
};

/* Makes sure that `event` is set, so that the driver gives one. */
static inline void launch_need_event(struct launch *launch)
{
    if (!launch->event)
        launch->event = &launch->own_event;
}
