/*
 * Commands that only order others.
 *
 * A marker of OpenCL 1.1 has no wait list, but every transfer has one. So a marker with a list is a
 * write of one byte to a buffer that nothing reads. Unlike clEnqueueWaitForEvents(), that holds up
 * no other command of an out-of-order queue.
 */
#include "opencl/emulate/emulations.h"
#include "opencl/emulate/user_events.h"
#include "opencl/state/disguises.h"

cl_mem command_stage(struct command command, void *data, size_t size, cl_int *status)
{
    cl_context context = NULL;
    *status = command.queue
                  ? USING(command.queue, clGetCommandQueueInfo)(command.queue, CL_QUEUE_CONTEXT,
                                                                sizeof(cl_context), &context, NULL)
                  : CL_INVALID_COMMAND_QUEUE;
    if (*status != CL_SUCCESS)
        return NULL;
    return USING(context, clCreateBuffer)(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, size,
                                          data, status);
}

cl_int command_mark(struct command command)
{
    static char byte;
    cl_command_queue queue = command.queue;
    if (!queue)
        return CL_INVALID_COMMAND_QUEUE;
    if ((command.wait_count > 0) != (command.wait_list != NULL))
        return CL_INVALID_EVENT_WAIT_LIST;
    if (command.wait_count == 0)
        return command.event ? USING(queue, clEnqueueMarker)(queue, command.event) : CL_SUCCESS;
    cl_int status;
    cl_mem unread = command_stage(command, &byte, 1, &status);
    if (!unread)
        return status;
    status = USING(queue, clEnqueueWriteBuffer)(
        queue, unread, CL_FALSE, 0, 1, &byte, command.wait_count, command.wait_list, command.event);
    USING(unread, clReleaseMemObject)(unread);
    return status;
}

cl_int command_conclude(struct command command, cl_command_type type, cl_int status)
{
    if (status == CL_SUCCESS && command.event)
        disguise_set(*command.event, type);
    return status;
}

cl_int emulated_clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                            const cl_event *wait_list, cl_event *event)
{
    struct command command = {queue, wait_count, wait_list, event};
    return command_conclude(command, CL_COMMAND_MARKER, command_mark(command));
}

static bool is_out_of_order(cl_command_queue queue)
{
    cl_command_queue_properties flags = 0;
    USING(queue, clGetCommandQueueInfo)(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL);
    return flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

/* On an in-order queue every command is a barrier. */
cl_int emulated_clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint wait_count,
                                             const cl_event *wait_list, cl_event *event)
{
    struct command command = {queue, wait_count, wait_list, event};
    cl_int status = command_mark(command);
    if (status != CL_SUCCESS || !is_out_of_order(queue))
        return command_conclude(command, CL_COMMAND_BARRIER, status);
    /* The old barrier also waits for the earlier commands that are not in the list. */
    if (wait_count > 0)
        user_events_note_stricter_order();
    status = USING(queue, clEnqueueBarrier)(queue);
    if (status != CL_SUCCESS && event)
        USING(queue, clReleaseEvent)(*event);
    return command_conclude(command, CL_COMMAND_BARRIER, status);
}

/* A driver moves a buffer to the device that needs it in any case. */
cl_int emulated_clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count,
                                           const cl_mem *objects, cl_mem_migration_flags flags,
                                           cl_uint wait_count, const cl_event *wait_list,
                                           cl_event *event)
{
    const cl_mem_migration_flags known =
        CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    if (count == 0 || !objects || (flags & ~known))
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++) {
        if (!objects[i])
            return CL_INVALID_MEM_OBJECT;
    }
    struct command command = {queue, wait_count, wait_list, event};
    return command_conclude(command, CL_COMMAND_MIGRATE_MEM_OBJECTS, command_mark(command));
}

cl_int emulated_clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count,
                                       const cl_event *events)
{
    if (count == 0 || !events)
        return CL_INVALID_VALUE;
    cl_int status = USING(queue, clEnqueueBarrierWithWaitList)(queue, count, events, NULL);
    return status == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : status;
}
