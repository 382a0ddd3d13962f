/* The kinds of queue, and the waits that fail once the watchdog has reset the device. */
#include "drivers/simboard/simboard.h"

static _Atomic bool is_lost;

void lose_device(void)
{
    is_lost = true;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    if (is_strict() && board.in_order && (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        return refuse(status, CL_INVALID_QUEUE_PROPERTIES);
    return pocl.clCreateCommandQueue(context, device, properties, status);
}

static cl_int finish(cl_command_queue queue)
{
    cl_int status = pocl.clFinish(queue);
    return is_lost ? CL_OUT_OF_RESOURCES : status;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *host, cl_uint wait_count, const cl_event *wait_list,
                          cl_event *event)
{
    if (is_lost)
        return CL_OUT_OF_RESOURCES;
    return pocl.clEnqueueReadBuffer(queue, buffer, blocks, offset, size, host, wait_count,
                                    wait_list, event);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint wait_count, const cl_event *wait_list,
                        cl_event *event, cl_int *status)
{
    if (is_lost)
        return refuse(status, CL_OUT_OF_RESOURCES);
    return pocl.clEnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, wait_count,
                                   wait_list, event, status);
}

void take_over_queues(cl_icd_dispatch *table)
{
    table->clCreateCommandQueue = create_queue;
    table->clFinish = finish;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueMapBuffer = map_buffer;
}
