/* Copies and waits: their totals, and checksums of what they leave. */
#include "opencl/api/handlers.h"
#include "opencl/features/checksums.h"
#include "record/checksums.h"
#include "record/counters.h"

static cl_int count_wait(uint64_t start_ns, cl_int status)
{
    if (start_ns)
        counter_add(COUNTER_WAITING, clock_ns() - start_ns);
    return status;
}

/* Makes the program's call, and counts the time as waiting if it blocks. */
#define WAITING_IF(blocks, ...)                              \
    __extension__({                                          \
        uint64_t wait_start_ns = (blocks) ? clock_ns() : 0;  \
        count_wait(wait_start_ns, CALL_DRIVER(__VA_ARGS__)); \
    })

cl_int cl_finish(struct cl_call *call, cl_command_queue queue)
{
    return WAITING_IF(true, call, clFinish, queue);
}

cl_int cl_wait_for_events(struct cl_call *call, cl_uint count, const cl_event *events)
{
    return WAITING_IF(true, call, clWaitForEvents, count, events);
}

static cl_int note_linear(struct cl_call *call, cl_int status, enum trace_counter_kind direction,
                          cl_command_queue queue, struct rows data)
{
    if (status == CL_SUCCESS)
        counter_add(direction, data.width);
    if (status == CL_SUCCESS && checksums_are_wanted() &&
        DRIVER(call, clFinish)(queue) == CL_SUCCESS)
        checksum_record(&call->base.origin, NULL, 0, data);
    return status;
}

cl_int cl_read_buffer(struct cl_call *call, cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                      size_t offset, size_t size, void *host, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    cl_int status = WAITING_IF(blocks, call, clEnqueueReadBuffer, queue, buffer, blocks, offset,
                               size, host, wait_count, wait_list, event);
    return note_linear(call, status, COUNTER_TO_HOST, queue, one_row(host, size));
}

cl_int cl_write_buffer(struct cl_call *call, cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                       size_t offset, size_t size, const void *host, cl_uint wait_count,
                       const cl_event *wait_list, cl_event *event)
{
    cl_int status = WAITING_IF(blocks, call, clEnqueueWriteBuffer, queue, buffer, blocks, offset,
                               size, host, wait_count, wait_list, event);
    return note_linear(call, status, COUNTER_TO_DEVICE, queue, one_row(host, size));
}

cl_int cl_copy_buffer(struct cl_call *call, cl_command_queue queue, cl_mem from, cl_mem to,
                      size_t from_offset, size_t to_offset, size_t size, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    cl_int status = CALL_DRIVER(call, clEnqueueCopyBuffer, queue, from, to, from_offset, to_offset,
                                size, wait_count, wait_list, event);
    if (status == CL_SUCCESS && checksums_are_wanted())
        checksum_buffer(call, queue, to, NULL, 0);
    return status;
}

static cl_int note_rectangle(struct cl_call *call, cl_int status, enum trace_counter_kind direction,
                             cl_command_queue queue, cl_mem buffer, const size_t *region)
{
    if (status == CL_SUCCESS && checksums_are_wanted())
        checksum_buffer(call, queue, buffer, NULL, 0);
    if (status == CL_SUCCESS && region)
        counter_add(direction, (uint64_t)region[0] * region[1] * region[2]);
    return status;
}

cl_int cl_read_rectangle(struct cl_call *call, cl_command_queue queue, cl_mem buffer,
                         cl_bool blocks, const size_t *origin, const size_t *host_origin,
                         const size_t *region, size_t row_pitch, size_t slice_pitch,
                         size_t host_row_pitch, size_t host_slice_pitch, void *host,
                         cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cl_int status = WAITING_IF(blocks, call, clEnqueueReadBufferRect, queue, buffer, blocks, origin,
                               host_origin, region, row_pitch, slice_pitch, host_row_pitch,
                               host_slice_pitch, host, wait_count, wait_list, event);
    return note_rectangle(call, status, COUNTER_TO_HOST, queue, buffer, region);
}

cl_int cl_write_rectangle(struct cl_call *call, cl_command_queue queue, cl_mem buffer,
                          cl_bool blocks, const size_t *origin, const size_t *host_origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch,
                          size_t host_row_pitch, size_t host_slice_pitch, const void *host,
                          cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cl_int status = WAITING_IF(blocks, call, clEnqueueWriteBufferRect, queue, buffer, blocks,
                               origin, host_origin, region, row_pitch, slice_pitch, host_row_pitch,
                               host_slice_pitch, host, wait_count, wait_list, event);
    return note_rectangle(call, status, COUNTER_TO_DEVICE, queue, buffer, region);
}

static cl_int note_image(struct cl_call *call, cl_int status, enum trace_counter_kind direction,
                         cl_mem image, const size_t *region)
{
    size_t element = 1;
    if (status != CL_SUCCESS || !region)
        return status;
    DRIVER(call, clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    counter_add(direction, (uint64_t)element * region[0] * region[1] * region[2]);
    return status;
}

cl_int cl_read_image(struct cl_call *call, cl_command_queue queue, cl_mem image, cl_bool blocks,
                     const size_t *origin, const size_t *region, size_t row_pitch,
                     size_t slice_pitch, void *host, cl_uint wait_count, const cl_event *wait_list,
                     cl_event *event)
{
    cl_int status = WAITING_IF(blocks, call, clEnqueueReadImage, queue, image, blocks, origin,
                               region, row_pitch, slice_pitch, host, wait_count, wait_list, event);
    return note_image(call, status, COUNTER_TO_HOST, image, region);
}

cl_int cl_write_image(struct cl_call *call, cl_command_queue queue, cl_mem image, cl_bool blocks,
                      const size_t *origin, const size_t *region, size_t row_pitch,
                      size_t slice_pitch, const void *host, cl_uint wait_count,
                      const cl_event *wait_list, cl_event *event)
{
    cl_int status = WAITING_IF(blocks, call, clEnqueueWriteImage, queue, image, blocks, origin,
                               region, row_pitch, slice_pitch, host, wait_count, wait_list, event);
    return note_image(call, status, COUNTER_TO_DEVICE, image, region);
}
