#include "opencl/api/memory.h"

#include "opencl/api/handlers.h"
#include "opencl/driver/devices.h"
#include "policy/active_rules.h"
#include "policy/budget.h"
#include "policy/containment.h"
#include "record/checksums.h"
#include "record/counters.h"
#include "runtime/log.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

struct new_object memory_describe(struct cl_call *call, cl_mem memory, cl_mem *parent)
{
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    size_t size = 0;
    cl_mem viewed = NULL;
    DRIVER(call, clGetMemObjectInfo)(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
    DRIVER(call, clGetMemObjectInfo)(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    DRIVER(call, clGetMemObjectInfo)
    (memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &viewed, NULL);
    enum trace_kind kind = type == CL_MEM_OBJECT_PIPE ? KIND_PIPE : KIND_IMAGE;
    if (type == CL_MEM_OBJECT_BUFFER)
        kind = KIND_BUFFER;
    if (!viewed && kind == KIND_IMAGE)
        DRIVER(call, clGetImageInfo)(memory, CL_IMAGE_BUFFER, sizeof(cl_mem), &viewed, NULL);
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

cl_mem memory_admit(struct cl_call *call, cl_mem memory, cl_int *status)
{
    call->is_allocation = true;
    if (memory && budget_is_set()) {
        struct reservation reservation =
            budget_reserve(BUDGET_OPENCL, memory_describe(call, memory, NULL).bytes, NULL);
        if (!reservation.is_granted) {
            DRIVER(call, clReleaseMemObject)(memory);
            *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
            return NULL;
        }
        budget_commit(reservation, memory);
    }
    if (memory)
        memory_made(call, memory);
    return memory;
}

static cl_int write_zeros(struct cl_call *call, cl_command_queue queue, cl_mem buffer, size_t size)
{
    /* Filling works where the host may not write, but is absent before OpenCL 1.2. */
    void *zeros = calloc(1, size);
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    if (zeros)
        status = DRIVER(call, clEnqueueWriteBuffer)(queue, buffer, CL_TRUE, 0, size, zeros, 0, NULL,
                                                    NULL);
    free(zeros);
    if (status == CL_INVALID_OPERATION)
        status = DRIVER_OF(call, queue, clEnqueueFillBuffer)(queue, buffer, "", 1, 0, size, 0, NULL,
                                                             NULL);
    return status == CL_SUCCESS ? DRIVER(call, clFinish)(queue) : status;
}

/* Checksums need it too: what a buffer held before it was written must not be a difference. */
static void zero_if_wanted(struct cl_call *call, cl_context context, cl_mem buffer, size_t size)
{
    struct device device = {0};
    bool is_ruled = device_of_context(call, context, RULE_ZERO_BUFFERS, &device) &&
                    rules_turn_on(&(struct subject){.device = &device.identity}, RULE_ZERO_BUFFERS);
    if (!is_ruled && !checksums_are_wanted())
        return;
    cl_int status;
    cl_command_queue queue = DRIVER(call, clCreateCommandQueue)(context, device.id, 0, &status);
    if (queue) {
        status = write_zeros(call, queue, buffer, size);
        DRIVER(call, clReleaseCommandQueue)(queue);
    }
    if (status != CL_SUCCESS && trace_is_first("zeroing failed"))
        log_line("could not zero a new buffer (error %d).", (int)status);
}

struct request {
    struct cl_call *call;
    cl_context context;
    bool has_properties;
    const cl_mem_properties *properties;
    cl_mem_flags flags;
    size_t size;
    void *host;
    cl_int *status;
};

static cl_mem ask_driver(const struct request *asked, cl_mem_flags flags)
{
    if (asked->has_properties)
        return CALL_DRIVER(asked->call, clCreateBufferWithProperties, asked->context,
                           asked->properties, flags, asked->size, asked->host, asked->status);
    return CALL_DRIVER(asked->call, clCreateBuffer, asked->context, flags, asked->size, asked->host,
                       asked->status);
}

static cl_mem ask_within(const struct request *asked, struct reservation reservation,
                         cl_mem_flags flags)
{
    if (!reservation.is_granted) {
        *asked->status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    cl_mem buffer = ask_driver(asked, flags);
    budget_commit(reservation, buffer);
    return buffer;
}

static cl_mem obtain(const struct request *asked)
{
    if (asked->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM))
        return ask_driver(asked, asked->flags);
    cl_mem buffer =
        ask_within(asked, budget_reserve(BUDGET_OPENCL, asked->size, NULL), asked->flags);
    bool is_full =
        *asked->status == CL_MEM_OBJECT_ALLOCATION_FAILURE || *asked->status == CL_OUT_OF_RESOURCES;
    if (buffer || !is_full || !budget_may_spill())
        return buffer;
    return ask_within(asked, budget_reserve_spill(asked->size, NULL),
                      asked->flags | CL_MEM_ALLOC_HOST_PTR);
}

static cl_mem create_buffer(const struct request *asked)
{
    asked->call->is_allocation = true;
    cl_mem buffer = obtain(asked);
    if (!buffer)
        return NULL;
    bool is_view_of_svm =
        (asked->flags & CL_MEM_USE_HOST_PTR) && ledger_holds(asked->host, FAMILY_ALLOCATION);
    ledger_add(&asked->call->base.origin,
               (struct new_object){buffer, KIND_BUFFER, .bytes = is_view_of_svm ? 0 : asked->size});
    if (asked->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR))
        containment_note_host_memory(buffer);
    if (asked->flags & CL_MEM_COPY_HOST_PTR)
        counter_add(COUNTER_TO_DEVICE, asked->size);
    /* Properties can import memory, whose contents must stay. */
    bool is_blank = !asked->host && !(asked->properties && asked->properties[0]);
    if (is_blank && (rules_mention(RULE_ZERO_BUFFERS) || settings.checksums))
        zero_if_wanted(asked->call, asked->context, buffer, asked->size);
    return buffer;
}

cl_mem cl_create_buffer(struct cl_call *call, cl_context context, cl_mem_flags flags, size_t size,
                        void *host, cl_int *status)
{
    return create_buffer(&(struct request){call, context, false, NULL, flags, size, host, status});
}

cl_mem cl_create_buffer_with_properties(struct cl_call *call, cl_context context,
                                        const cl_mem_properties *properties, cl_mem_flags flags,
                                        size_t size, void *host, cl_int *status)
{
    return create_buffer(
        &(struct request){call, context, true, properties, flags, size, host, status});
}
