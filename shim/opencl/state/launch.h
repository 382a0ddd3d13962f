/* One kernel launch, on its way from the program to the driver. */
#pragma once

#include "opencl/state/kernels.h"

/* What the driver is about to be given in place of a launch. */
struct repaired_launch {
    const struct decision *decision;
    const size_t *global;
    const size_t *local;
};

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

    /* An observer may set it. `repair` is NULL when the program's own launch goes after all. */
    void (*on_repair)(const struct launch *launch, const struct repaired_launch *repair);
    struct capturing *capturing;
};

/* Makes sure that `event` is set, so that the driver gives one. */
static inline void launch_need_event(struct launch *launch)
{
    if (!launch->event)
        launch->event = &launch->own_event;
}
