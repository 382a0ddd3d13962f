#include "opencl/driver/devices.h"

#include "policy/active_rules.h"
#include "policy/budget.h"
#include "record/answers.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

#define ASK(call, id, name, variable) \
    DRIVER(call, clGetDeviceInfo)(id, name, sizeof(variable), &(variable), NULL)

void device_identify(struct cl_call *call, cl_device_id id, struct device *device)
{
    *device = (struct device){.id = id};
    ASK(call, id, CL_DEVICE_NAME, device->identity.name);
    ASK(call, id, CL_DEVICE_VENDOR, device->identity.vendor);
    ASK(call, id, CL_DRIVER_VERSION, device->identity.driver);
}

cl_device_id *context_devices(struct cl_call *call, cl_context context, size_t *count)
{
    size_t size = 0;
    *count = 0;
    DRIVER(call, clGetContextInfo)(context, CL_CONTEXT_DEVICES, 0, NULL, &size);
    cl_device_id *ids = size ? malloc(size) : NULL;
    if (ids &&
        DRIVER(call, clGetContextInfo)(context, CL_CONTEXT_DEVICES, size, ids, NULL) == CL_SUCCESS)
        *count = size / sizeof(cl_device_id);
    return ids;
}

bool device_of_context(struct cl_call *call, cl_context context, enum rule_key key,
                       struct device *device)
{
    size_t count;
    bool found = false;
    cl_device_id *ids = context_devices(call, context, &count);
    for (size_t i = 0; i < count && !found; i++) {
        device_identify(call, ids[i], device);
        struct subject subject = {.device = &device->identity, .is_any_program = true};
        found = rules_next(active_rules(), &subject, key, NULL) != NULL;
    }
    free(ids);
    return found;
}

cl_device_id device_of_queue(struct cl_call *call, cl_command_queue queue)
{
    cl_device_id device = NULL;
    DRIVER(call, clGetCommandQueueInfo)
    (queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return device;
}

bool device_has_parent(struct cl_call *call, cl_device_id id)
{
    cl_device_id parent = NULL;
    DRIVER(call, clGetDeviceInfo)(id, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL);
    return parent != NULL;
}

void device_record_version(struct cl_call *call, const struct device *device)
{
    char version[128] = "";
    if (ASK(call, device->id, CL_DEVICE_VERSION, version) == CL_SUCCESS)
        answer_record((struct trace_answer){.kind = ANSWER_VERSION}, version,
                      device->identity.name);
}

static void record_device(struct cl_call *call, cl_device_id id)
{
    struct device device;
    cl_device_type type = 0;
    cl_ulong memory = 0;
    size_t group = 0;
    device_identify(call, id, &device);
    ASK(call, id, CL_DEVICE_TYPE, type);
    ASK(call, id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    ASK(call, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
    struct trace_device model = {
        TRACE_HEAD(TRACE_DEVICE, trace_device),
        .name = trace_text(device.identity.name),
        .vendor = trace_text(device.identity.vendor),
        .driver = trace_text(device.identity.driver),
        .is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0,
        .memory_bytes = budget_lower(memory),
        .max_work_group = group,
    };
    trace_intern(&model.head, sizeof model, NULL);
    device_record_version(call, &device);
}

void devices_record(struct cl_call *call, cl_context context)
{
    size_t count;
    cl_device_id *ids = context_devices(call, context, &count);
    for (size_t i = 0; i < count; i++)
        record_device(call, ids[i]);
    free(ids);
}

void device_required_size(struct cl_call *call, cl_device_id id, cl_kernel kernel,
                          size_t required[DIMENSIONS])
{
    size_t size = DIMENSIONS * sizeof *required;
    memset(required, 0, size);
    DRIVER(call, clGetKernelWorkGroupInfo)
    (kernel, id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size, required, NULL);
}

struct limits device_limits(struct cl_call *call, cl_device_id id, cl_kernel kernel)
{
    struct limits limits = {SIZE_MAX, SIZE_MAX, {SIZE_MAX, SIZE_MAX, SIZE_MAX}, {0}};
    size_t items[16] = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
    ASK(call, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, limits.device);
    ASK(call, id, CL_DEVICE_MAX_WORK_ITEM_SIZES, items);
    memcpy(limits.items, items, sizeof limits.items);
    DRIVER(call, clGetKernelWorkGroupInfo)
    (kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limits.kernel, &limits.kernel, NULL);
    device_required_size(call, id, kernel, limits.required);
    return limits;
}
