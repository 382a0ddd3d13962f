/* An out-of-order queue may run its commands in any order, and this is one of those orders. */
#include "opencl/emulate/in_order.h"

#include "opencl/driver/devices.h"
#include "opencl/emulate/user_events.h"
#include "opencl/state/disguises.h"
#include "opencl/state/queues.h"
#include "policy/active_rules.h"

static const cl_command_queue_properties out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

static bool is_refusal(cl_int status)
{
    return status == CL_INVALID_QUEUE_PROPERTIES || status == CL_INVALID_VALUE;
}

static bool device_has_it(struct cl_call *call, cl_device_id id)
{
    cl_command_queue_properties allowed = 0;
    DRIVER(call, clGetDeviceInfo)(id, CL_DEVICE_QUEUE_PROPERTIES, sizeof allowed, &allowed, NULL);
    return allowed & out_of_order;
}

/* Whether to ask again, after a refusal. If this is the cure, it marks the failure so. */
static bool may_replace(struct cl_call *call, cl_device_id id, cl_command_queue_properties flags,
                        cl_int status)
{
    if (!(flags & out_of_order) || (flags & CL_QUEUE_ON_DEVICE) ||
        (status == CL_INVALID_VALUE && device_has_it(call, id)))
        return false;
    struct device device;
    device_identify(call, id, &device);
    bool is_ruled =
        rules_turn_on(&(struct subject){.device = &device.identity}, RULE_IN_ORDER_QUEUES);
    call->subject = is_ruled ? NULL : TRACE_OUT_OF_ORDER_QUEUE;
    return is_ruled;
}

static cl_command_queue replaced(cl_command_queue queue)
{
    if (queue) {
        disguise_set(queue, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        user_events_note_stricter_order();
    }
    return queue;
}

cl_command_queue in_order_create(struct cl_call *call, cl_context context, cl_device_id device,
                                 cl_command_queue_properties flags, cl_int *status)
{
    cl_command_queue queue =
        CALL_DRIVER(call, clCreateCommandQueue, context, device, flags, status);
    if (queue || !is_refusal(*status) || !may_replace(call, device, flags, *status))
        return queue;
    return replaced(
        CALL_DRIVER(call, clCreateCommandQueue, context, device, flags & ~out_of_order, status));
}

/* Where the flags are in a list of up to `count` items, or NULL. */
static cl_queue_properties *flags_in(cl_queue_properties *list, size_t count)
{
    for (size_t at = 0; at + 1 < count && list[at]; at += 2) {
        if (list[at] == CL_QUEUE_PROPERTIES)
            return &list[at + 1];
    }
    return NULL;
}

cl_command_queue in_order_create_with_properties(struct cl_call *call, cl_context context,
                                                 cl_device_id device,
                                                 const cl_queue_properties *list, cl_int *status)
{
    cl_command_queue queue =
        CALL_DRIVER(call, clCreateCommandQueueWithProperties, context, device, list, status);
    if (queue || !is_refusal(*status) || !list)
        return queue;
    cl_queue_properties copy[MAX_QUEUE_PROPERTIES] = {0};
    size_t count = 0;
    for (; list[count] && count + 2 < COUNT_OF(copy); count += 2)
        memcpy(&copy[count], &list[count], 2 * sizeof *list);
    cl_queue_properties *flags = list[count] ? NULL : flags_in(copy, count);
    if (!flags || !may_replace(call, device, *flags, *status))
        return NULL;
    *flags &= ~out_of_order;
    return replaced(
        CALL_DRIVER(call, clCreateCommandQueueWithProperties, context, device, copy, status));
}

void in_order_hide(cl_command_queue queue, cl_command_queue_info name, void *answer, size_t size)
{
    if ((name != CL_QUEUE_PROPERTIES && name != CL_QUEUE_PROPERTIES_ARRAY) || !disguise_of(queue))
        return;
    cl_queue_properties *flags =
        name == CL_QUEUE_PROPERTIES ? answer : flags_in(answer, size / sizeof *flags);
    if (flags)
        *flags |= out_of_order;
}
