/* Devices, and the limits that programs are told about them. */
#pragma once

#include "opencl/driver/call.h"
#include "plan/geometry.h"
#include "rules/match.h"

struct device {
    cl_device_id id;
    struct device_identity identity;
};

void device_identify(struct cl_call *call, cl_device_id id, struct device *device);
/* The context's first device that some rule with this key is about; else its last, and false. */
bool device_of_context(struct cl_call *call, cl_context context, enum rule_key key,
                       struct device *device);
/* The devices of a context, to be freed by the caller. NULL if they cannot be had. */
cl_device_id *context_devices(struct cl_call *call, cl_context context, size_t *count);
cl_device_id device_of_queue(struct cl_call *call, cl_command_queue queue);
bool device_has_parent(struct cl_call *call, cl_device_id id);
/* Puts its name and version in the trace, without saying that the program uses it. */
void device_record_version(struct cl_call *call, const struct device *device);
/* Adds a new context's devices to the trace. */
void devices_record(struct cl_call *call, cl_context context);

/* The sizes in the kernel's reqd_work_group_size, or zeros if it has none. */
void device_required_size(struct cl_call *call, cl_device_id id, cl_kernel kernel,
                          size_t required[DIMENSIONS]);
/* The limits that the driver reports for a kernel. */
struct limits device_limits(struct cl_call *call, cl_device_id id, cl_kernel kernel);
