/* What to do with each launch that a driver has refused. A decision is made once and never changes.
 */
#pragma once

#include "opencl/state/kernels.h"
#include "plan/planner.h"

/* The arguments of clEnqueueNDRangeKernel(), and what the shim has learnt from them. */
struct launch {
    struct cl_call *call;
    cl_command_queue queue;
    cl_kernel handle;
    cl_uint dimensions;
    const size_t *offset;
    const size_t *global;
    const size_t *local;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;

    struct kernel *kernel;
    struct ndrange ndrange;
    cl_device_id device;
};

struct decision {
    struct decision *older;
    cl_device_id device;
    struct ndrange ndrange;

    const char *strategy; /* NULL if the launch stays unrepaired */
    bool takes_any_group;
    size_t limit;
    size_t items[DIMENSIONS];
    size_t local[DIMENSIONS];
    bool keeps_groups;
    const struct variant *variant; /* NULL to use the program's own kernel */

    struct trace_repair *_Atomic record; /* once the outcome has been announced */
    uint64_t fingerprint;
    const char *device_name;
    const char *problem;
    const char *reason;
    const char *advice;
    const char *kernel;
    char texts[];
};

/* The newest for this kernel, device and ndrange. Takes no lock. */
struct decision *decision_find(const struct launch *launch);
/* The limits in force for a launch: the driver's, and any that the user has set. */
struct limits decision_limits(const struct launch *launch, const struct device *device);
/* Decides with groups of at most `limit`, unless another thread has. NULL if that is not possible.
 */
struct decision *decision_make(const struct launch *launch, size_t limit);
/* Counts one launch in the trace, and prints a line for the first of its kind. */
void decision_count(struct decision *decision);
void decisions_free(struct decision *list);
