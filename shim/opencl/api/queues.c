/* Queues. GPUSHIM_TIMING needs profiling on each, hidden from programs that did not ask for it. */
#include "opencl/state/queues.h"

#include "opencl/api/handlers.h"
#include "opencl/api/objects.h"
#include "opencl/emulate/in_order.h"
#include "runtime/settings.h"

static cl_command_queue track(struct cl_call *call, cl_command_queue queue,
                              const struct queue_properties *asked)
{
    if (queue)
        object_made(call, queue, KIND_QUEUE);
    if (queue && settings.timing)
        queue_made(queue, asked);
    return queue;
}

cl_command_queue cl_create_queue(struct cl_call *call, cl_context context, cl_device_id device,
                                 cl_command_queue_properties flags, cl_int *status)
{
    cl_command_queue queue = NULL;
    if (settings.timing && !(flags & CL_QUEUE_PROFILING_ENABLE))
        queue = in_order_create(call, context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
    if (queue)
        return track(call, queue, &(struct queue_properties){.count = 0});
    return track(call, in_order_create(call, context, device, flags, status), NULL);
}

/* False if the list has profiling already, or is too long. */
static bool add_profiling(const cl_queue_properties *asked, struct queue_properties *copy,
                          cl_queue_properties *changed)
{
    size_t end = 0;
    cl_queue_properties flags = 0;
    for (size_t at = 0; asked && (copy->count = at + 1, asked[at]); at += 2) {
        if (at + 5 > MAX_QUEUE_PROPERTIES)
            return false;
        memcpy(&copy->items[at], &asked[at], 2 * sizeof *asked);
        if (asked[at] == CL_QUEUE_PROPERTIES) {
            flags = asked[at + 1];
        } else {
            changed[end++] = asked[at];
            changed[end++] = asked[at + 1];
        }
    }
    changed[end] = CL_QUEUE_PROPERTIES;
    changed[end + 1] = flags | CL_QUEUE_PROFILING_ENABLE;
    return !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

static bool asks_for_default(const cl_queue_properties *asked)
{
    for (; asked && asked[0]; asked += 2) {
        if (asked[0] == CL_QUEUE_PROPERTIES)
            return asked[1] & CL_QUEUE_ON_DEVICE_DEFAULT;
    }
    return false;
}

cl_command_queue cl_create_queue_with_properties(struct cl_call *call, cl_context context,
                                                 cl_device_id device,
                                                 const cl_queue_properties *asked, cl_int *status)
{
    struct queue_properties copy = {.count = 0};
    cl_queue_properties changed[MAX_QUEUE_PROPERTIES] = {0};
    cl_command_queue queue = NULL;
    if (settings.timing && add_profiling(asked, &copy, changed))
        queue = in_order_create_with_properties(call, context, device, changed, status);
    if (queue)
        return track(call, queue, &copy);
    queue = in_order_create_with_properties(call, context, device, asked, status);
    /* A device has one default queue. Asking for it again only adds a reference. */
    if (queue && asks_for_default(asked) && ledger_retain(&call->base.origin, queue))
        return queue;
    return track(call, queue, NULL);
}

cl_int cl_get_queue_info(struct cl_call *call, cl_command_queue queue, cl_command_queue_info name,
                         size_t size, void *value, size_t *needed)
{
    struct queue_properties asked;
    bool hides = settings.timing && queue_hides_profiling(queue, &asked);
    if (hides && name == CL_QUEUE_PROPERTIES_ARRAY &&
        DRIVER(call, clGetCommandQueueInfo)(queue, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return answer_with(
            &(struct text){(char *)asked.items, .length = asked.count * sizeof *asked.items}, size,
            value, needed);
    cl_int status = CALL_DRIVER(call, clGetCommandQueueInfo, queue, name, size, value, needed);
    if (hides && status == CL_SUCCESS && value && name == CL_QUEUE_PROPERTIES)
        *(cl_command_queue_properties *)value &=
            ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    if (status == CL_SUCCESS && value)
        in_order_hide(queue, name, value, size);
    return object_queried(status, name, size, value);
}
