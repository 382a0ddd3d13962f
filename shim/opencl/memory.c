#include "opencl/memory.h"

#include "base/log.h"
#include "opencl/devices.h"
#include "opencl/hooks.h"
#include "rules/active.h"
#include "trace/writer.h"

#include <stdlib.h>

struct new_object memory_describe(struct cl_call *call, cl_mem memory, cl_mem *parent)
{
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    size_t size = 0;
    cl_mem viewed = NULL;
    OWN(call, clGetMemObjectInfo)(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
    OWN(call, clGetMemObjectInfo)(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    OWN(call, clGetMemObjectInfo)
    (memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &viewed, NULL);
    enum trace_kind kind = type == CL_MEM_OBJECT_PIPE ? KIND_PIPE : KIND_IMAGE;
    if (type == CL_MEM_OBJECT_BUFFER)
        kind = KIND_BUFFER;
    if (!viewed && kind == KIND_IMAGE)
        OWN(call, clGetImageInfo)(memory, CL_IMAGE_BUFFER, sizeof(cl_mem), &viewed, NULL);
    if (parent)
        *parent = viewed;
    return (struct new_object){.handle = memory, .kind = kind, .bytes = viewed ? 0 : size};
}

struct object_link memory_made(struct cl_call *call, cl_mem memory)
{
    cl_mem parent;
    struct object_link made =
        ledger_add(&call->base.origin, memory_describe(call, memory, &parent));
    if (parent)
        ledger_note_referrer(parent, made);
    return made;
}

static void on_freed(cl_mem memory, void *object)
{
    KEEP_ERRNO;
    (void)memory;
    ledger_freed(object);
}

bool memory_watch_free(struct cl_call *call, struct release release)
{
    return release.was_made_here &&
           OWN(call, clSetMemObjectDestructorCallback)((cl_mem)release.handle, on_freed,
                                                       release.last) == CL_SUCCESS;
}

static cl_int write_zeros(struct cl_call *call, cl_command_queue queue, cl_mem buffer, size_t size)
{
    /* Filling works where the host may not write, but is absent before OpenCL 1.2. */
    void *zeros = calloc(1, size);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (zeros)
        status =
            OWN(call, clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, size, zeros, 0, NULL, NULL);
    free(zeros);
    if (status == CL_INVALID_OPERATION)
        status = OWN(call, clEnqueueFillBuffer)(queue, buffer, "", 1, 0, size, 0, NULL, NULL);
    return status == CL_SUCCESS ? OWN(call, clFinish)(queue) : status;
}

static void zero_if_ruled(struct cl_call *call, cl_context context, cl_mem buffer, size_t size)
{
    struct device device;
    if (!device_of_context(call, context, RULE_ZERO_BUFFERS, &device) ||
        !rules_say_yes(&(struct subject){.device = &device.identity}, RULE_ZERO_BUFFERS))
        return;
    cl_int status;
    cl_command_queue queue = OWN(call, clCreateCommandQueue)(context, device.id, 0, &status);
    if (queue) {
        status = write_zeros(call, queue, buffer, size);
        OWN(call, clReleaseCommandQueue)(queue);
    }
    if (status != CL_SUCCESS && trace_is_first("zeroing failed"))
        log_line("could not zero a new buffer as a rule asks (error %d).", (int)status);
}

static cl_mem buffer_made(struct cl_call *call, cl_context context, cl_mem buffer, size_t size,
                          const void *host_memory)
{
    if (!buffer)
        return NULL;
    bool is_svm = host_memory && ledger_holds(host_memory, FAMILY_ALLOCATION);
    cl_mem_flags flags = 0;
    if (is_svm)
        OWN(call, clGetMemObjectInfo)(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    ledger_add(
        &call->base.origin,
        (struct new_object){buffer, KIND_BUFFER, flags & CL_MEM_USE_HOST_PTR ? 0 : size, NULL});
    if (!host_memory && rules_mention(RULE_ZERO_BUFFERS))
        zero_if_ruled(call, context, buffer, size);
    return buffer;
}

cl_mem cl_create_buffer(struct cl_call *call, cl_context context, cl_mem_flags flags, size_t size,
                        void *host_memory, cl_int *status)
{
    cl_mem buffer = CALL_DRIVER(call, clCreateBuffer, context, flags, size, host_memory, status);
    return buffer_made(call, context, buffer, size, host_memory);
}

cl_mem cl_create_buffer_with_properties(struct cl_call *call, cl_context context,
                                        const cl_mem_properties *properties, cl_mem_flags flags,
                                        size_t size, void *host_memory, cl_int *status)
{
    cl_mem buffer = CALL_DRIVER(call, clCreateBufferWithProperties, context, properties, flags,
                                size, host_memory, status);
    /* Properties can import memory, whose contents must stay. */
    if (buffer && properties && properties[0]) {
        memory_made(call, buffer);
        return buffer;
    }
    return buffer_made(call, context, buffer, size, host_memory);
}
