/*
 * A buffer is read through a queue of the shim's own, so it waits for none of the program's work.
 * The wait has a limit even so. The program expects no wait here, and may hold a lock that keeps
 * the driver's only thread in a callback.
 */
#include "opencl/contain/readout.h"

#include "opencl/driver/devices.h"

#include <stdlib.h>

enum {
    HOST_MEMORY = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
    HOST_CANNOT_READ = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS,
    PLAIN_FLAGS = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR |
                  CL_MEM_HOST_READ_ONLY | HOST_CANNOT_READ,
    STAGING_SIZE = 256 * 1024,
    LEAST_STAGING_SIZE = 1024,
    NAP_NS = 50 * 1000,
    PATIENCE_S = 10,
};

/* NULL if the context has several. */
static cl_device_id only_device(struct cl_call *call, cl_context context)
{
    size_t count;
    cl_device_id *devices = context_devices(call, context, &count);
    cl_device_id device = devices && count == 1 ? devices[0] : NULL;
    free(devices);
    return device;
}

enum trace_exemption buffer_describe(struct cl_call *call, cl_mem buffer, struct proxy *model)
{
    __typeof__(&clGetMemObjectInfo) ask = DRIVER(call, clGetMemObjectInfo);
    if (ask(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &model->context, NULL) != CL_SUCCESS ||
        ask(buffer, CL_MEM_FLAGS, sizeof model->flags, &model->flags, NULL) != CL_SUCCESS ||
        ask(buffer, CL_MEM_SIZE, sizeof model->size, &model->size, NULL) != CL_SUCCESS ||
        model->size == 0)
        return EXEMPT_UNREADABLE;
    if (model->flags & HOST_MEMORY)
        return EXEMPT_HOST_MEMORY;
    bool is_plain = (model->flags & ~(cl_mem_flags)PLAIN_FLAGS) == 0;
    return is_plain && only_device(call, model->context) ? NOT_EXEMPT : EXEMPT_SHARED;
}

/* `after` may be NULL. */
static enum readout read_and_wait(struct cl_call *call, cl_command_queue queue, cl_mem buffer,
                                  size_t size, void *to, const cl_event *after)
{
    cl_event event;
    if (DRIVER(call, clEnqueueReadBuffer)(queue, buffer, CL_FALSE, 0, size, to, after != NULL,
                                          after, &event) != CL_SUCCESS)
        return READOUT_FAILED;
    DRIVER(call, clFlush)(queue);
    uint64_t until_ns = clock_ns() + PATIENCE_S * 1000000000ULL;
    cl_int status = CL_QUEUED;
    while (DRIVER(call, clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                        &status, NULL) == CL_SUCCESS &&
           status > CL_COMPLETE && clock_ns() < until_ns)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    /* By the specification only a wait, and not a query, makes the memory safe to read. */
    if (status == CL_COMPLETE)
        status = DRIVER(call, clWaitForEvents)(1, &event);
    DRIVER(call, clReleaseEvent)(event);
    return status == CL_COMPLETE  ? READOUT_WHOLE
           : status < CL_COMPLETE ? READOUT_FAILED
                                  : READOUT_UNFINISHED;
}

/* The device may be nearly full, so this lowers `*size` until there is room. */
static cl_mem new_staging(struct cl_call *call, cl_context context, size_t *size)
{
    for (;; *size /= 2) {
        cl_mem staging =
            DRIVER(call, clCreateBuffer)(context, CL_MEM_READ_WRITE, *size, NULL, NULL);
        if (staging || *size <= LEAST_STAGING_SIZE)
            return staging;
    }
}

/* The device can copy from a buffer that the host may not read. */
static enum readout read_by_copying(struct cl_call *call, cl_command_queue queue,
                                    const struct proxy *proxy, char *to)
{
    size_t step = MIN(proxy->size, STAGING_SIZE);
    cl_mem staging = new_staging(call, proxy->context, &step);
    if (!staging)
        return READOUT_FAILED;
    enum readout result = READOUT_WHOLE;
    for (size_t done = 0; result == READOUT_WHOLE && done < proxy->size; done += step) {
        size_t size = MIN(step, proxy->size - done);
        cl_event copied;
        result = READOUT_FAILED;
        if (DRIVER(call, clEnqueueCopyBuffer)(queue, proxy->real, staging, done, 0, size, 0, NULL,
                                              &copied) == CL_SUCCESS) {
            result = read_and_wait(call, queue, staging, size, to + done, &copied);
            DRIVER(call, clReleaseEvent)(copied);
        }
    }
    DRIVER(call, clReleaseMemObject)(staging);
    return result;
}

enum readout read_out(struct cl_call *call, const struct proxy *proxy, void *to)
{
    cl_command_queue queue = DRIVER(call, clCreateCommandQueue)(
        proxy->context, only_device(call, proxy->context), 0, NULL);
    if (!queue)
        return READOUT_FAILED;
    enum readout result = proxy->flags & HOST_CANNOT_READ
                              ? read_by_copying(call, queue, proxy, to)
                              : read_and_wait(call, queue, proxy->real, proxy->size, to, NULL);
    if (result != READOUT_UNFINISHED) /* some drivers wait in this call too */
        DRIVER(call, clReleaseCommandQueue)(queue);
    return result;
}
