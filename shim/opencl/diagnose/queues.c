/* Kinds of queue that a device lacks. */
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"

#define PROPERTY(flag, feature, advice) \
    {                                   \
        flag, #flag, feature, advice    \
    }

static const struct property {
    cl_command_queue_properties flag;
    const char *name;
    const char *feature;
    const char *advice;
} properties[] = {
    PROPERTY(CL_QUEUE_ON_DEVICE, "queues on the device", "Launch the inner kernels from the host."),
    PROPERTY(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, "out-of-order queues",
             "Leave that flag out. An in-order queue gives the same results, unless a command "
             "waits for a later one."),
    PROPERTY(CL_QUEUE_PROFILING_ENABLE, "profiling", "Leave that flag out, and time on the host."),
};

static void add_names(struct diagnosis **diagnosis, cl_command_queue_properties flags)
{
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        if (flags & properties[i].flag) {
            diagnosis_add_cause(diagnosis, "%s%s", separator, properties[i].name);
            separator = " | ";
        }
    }
    diagnosis_add_cause(diagnosis, "%s", *separator ? "" : "no flag");
}

void diagnose_queue(struct cl_call *call, cl_device_id device, cl_command_queue_properties flags)
{
    if (call->status != CL_INVALID_QUEUE_PROPERTIES && call->status != CL_INVALID_VALUE)
        return;
    cl_command_queue_properties allowed = device_number(call, device, CL_DEVICE_QUEUE_PROPERTIES);
    if (device_number(call, device, CL_DEVICE_MAX_ON_DEVICE_QUEUES) > 0)
        allowed |= CL_QUEUE_ON_DEVICE;
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        if (flags & ~allowed & properties[i].flag) {
            diagnosis_add_cause(&call->diagnosis, "The device has no %s: the call asks for ",
                                properties[i].feature);
            add_names(&call->diagnosis, flags);
            diagnosis_add_cause(&call->diagnosis, ", and the device allows ");
            add_names(&call->diagnosis, allowed);
            diagnosis_add_cause(&call->diagnosis, ".");
            diagnosis_add_advice(&call->diagnosis, "%s", properties[i].advice);
            return;
        }
    }
}

/* The driver may have stopped at an unknown name, so only the flags at its head are read. */
void diagnose_queue_list(struct cl_call *call, cl_device_id device, const cl_queue_properties *list)
{
    if (call->status != CL_INVALID_QUEUE_PROPERTIES && call->status != CL_INVALID_VALUE)
        return;
    if (list && list[0] == CL_QUEUE_SIZE)
        list += 2;
    if (list && list[0] == CL_QUEUE_PROPERTIES)
        diagnose_queue(call, device, list[1]);
}
