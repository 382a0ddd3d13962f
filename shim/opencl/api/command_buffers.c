/* Command buffers: launches are recorded once, and counted each time that they are enqueued. */
#include "opencl/state/command_buffers.h"

#include "opencl/api/handlers.h"
#include "opencl/state/kernels.h"

cl_int cl_record_launch(struct cl_call *call, cl_command_buffer_khr buffer, cl_command_queue queue,
                        const cl_properties *properties, cl_kernel handle, cl_uint dimensions,
                        const size_t *offset, const size_t *global, const size_t *local,
                        cl_uint wait_count, const cl_sync_point_khr *wait_list,
                        cl_sync_point_khr *point, cl_mutable_command_khr *command)
{
    const struct kernel *kernel = kernel_find(handle);
    call->subject = kernel ? kernel->name : NULL;
    cl_int status =
        CALL_DRIVER(call, clCommandNDRangeKernelKHR, buffer, queue, properties, handle, dimensions,
                    offset, global, local, wait_count, wait_list, point, command);
    if (status == CL_SUCCESS && kernel)
        command_buffer_add_launch(buffer, kernel->name);
    return status;
}

cl_int cl_enqueue_command_buffer(struct cl_call *call, cl_uint queue_count,
                                 cl_command_queue *queues, cl_command_buffer_khr buffer,
                                 cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cl_int status = CALL_DRIVER(call, clEnqueueCommandBufferKHR, queue_count, queues, buffer,
                                wait_count, wait_list, event);
    if (status == CL_SUCCESS)
        command_buffer_count_launches(buffer);
    return status;
}
