#include "opencl/contain/special_calls.h"

#include "ledger/sites.h"
#include "opencl/contain/bindings.h"
#include "opencl/contain/buffers.h"
#include "opencl/contain/events.h"
#include "opencl/contain/relays.h"
#include "opencl/contain/suspects.h"

static void answer(struct contained_call *contained, cl_int status)
{
    contained->is_answered = true;
    contained->loan.failure = status;
}

static void *handle_at(const struct contained_call *contained, size_t position)
{
    void *handle;
    memcpy(&handle, contained->parameters[position].address, sizeof handle);
    return handle;
}

/*
 * Looks up the first parameter, if it is a proxy. An event that is still there is replaced at
 * once.
 */
static struct lookup look_up_subject(struct contained_call *contained)
{
    bool is_event = contained->parameters[0].type == PARAMETER_EVENT;
    void *handle = handle_at(contained, 0);
    if (!is_proxy(handle))
        return (struct lookup){0};
    struct lookup found =
        loan_look_up(&contained->loan, handle, is_event ? KIND_EVENT : KIND_BUFFER);
    contained->subject = found.proxy;
    if (found.proxy && is_event)
        PARAMETER(contained, 0, cl_event) = found.proxy->real;
    return found;
}

static bool is_contained_event(struct lookup found)
{
    return found.suspect && !found.proxy;
}

/* References */

static void begin_retain(struct contained_call *contained)
{
    struct lookup found = look_up_subject(contained);
    if (!found.suspect || (found.proxy && !proxy_may_be_on_disk(found.proxy)))
        return;
    struct trace_site *site =
        contained->loan.is_entered
            ? site_of_retain(&contained->loan.call->base.origin, found.suspect->kind,
                             found.suspect->site->head.ref)
            : NULL;
    if (!found.proxy)
        answer(contained, contained_event_retain(handle_at(contained, 0), site));
    else if (buffer_retain_on_disk(found.proxy, site))
        answer(contained, CL_SUCCESS);
}

static void *end_retain(struct contained_call *contained, void *made)
{
    if (contained->subject)
        proxy_count_reference(contained->subject, 1);
    else if (contained->loan.is_entered)
        suspects_note_retain(handle_at(contained, 0));
    return made;
}

/* Bindings go before the handle does: another thread may be given the same one at once. */
static void forget_bindings_if_last(struct contained_call *contained)
{
    struct holders holders;
    void *handle = handle_at(contained, 0);
    if (contained->loan.is_entered && ledger_holders(handle, &holders) && holders.references == 1)
        bindings_forget(handle);
}

static void begin_release(struct contained_call *contained)
{
    contained->loan.call->is_release = true;
    struct lookup found = look_up_subject(contained);
    if (!found.suspect && contained->id != ID_clReleaseEvent)
        forget_bindings_if_last(contained);
    if (!found.suspect || (found.proxy && !proxy_may_be_on_disk(found.proxy)))
        return;
    trace_ref stack =
        contained->loan.is_entered ? origin_stack(&contained->loan.call->base.origin) : 0;
    if (!found.proxy)
        answer(contained, contained_event_release(handle_at(contained, 0), stack));
    else if (buffer_release_on_disk(found.proxy, stack))
        answer(contained, CL_SUCCESS);
}

static void *end_release(struct contained_call *contained, void *made)
{
    if (contained->subject)
        proxy_count_reference(contained->subject, -1);
    return made;
}

/* Events */

static void explain_loss(const struct contained_call *contained, const char *what)
{
    if (!contained->loan.is_entered)
        return;
    struct diagnosis **diagnosis = &contained->loan.call->diagnosis;
    diagnosis_add_cause(diagnosis, "The event was contained, and has lost its %s.", what);
    diagnosis_add_advice(diagnosis, "If the program needs that, do not contain events.");
}

static void begin_event_query(struct contained_call *contained)
{
    if (!is_contained_event(look_up_subject(contained)))
        return;
    answer(contained,
           contained_event_info(handle_at(contained, 0), PARAMETER(contained, 1, cl_event_info),
                                PARAMETER(contained, 2, size_t), PARAMETER(contained, 3, void *),
                                PARAMETER(contained, 4, size_t *)));
    if (contained->loan.failure == CL_INVALID_OPERATION)
        explain_loss(contained, "queue and context");
}

static void begin_profiling_query(struct contained_call *contained)
{
    if (!is_contained_event(look_up_subject(contained)))
        return;
    answer(contained, CL_PROFILING_INFO_NOT_AVAILABLE);
    explain_loss(contained, "profiling times");
}

/* Buffers */

static void *end_creation(struct contained_call *contained, void *made)
{
    const cl_mem_properties *properties = contained->id == ID_clCreateBufferWithProperties
                                              ? PARAMETER(contained, 1, const cl_mem_properties *)
                                              : NULL;
    return contained->loan.is_entered
               ? suspects_adopt_buffer(contained->loan.call, made, properties != NULL)
               : made;
}

/* Commands on a view are not followed, so its parent stays for good. */
static void *end_view(struct contained_call *contained, void *made)
{
    if (contained->subject) {
        proxy_retire(contained->subject, EXEMPT_VIEWED);
        bindings_set(made, 0, contained->subject);
    }
    return made;
}

static void *end_map(struct contained_call *contained, void *made)
{
    if (contained->subject)
        proxy_count_mapping(contained->subject, contained->id == ID_clEnqueueMapBuffer ? 1 : -1);
    return made;
}

static void *end_memory_query(struct contained_call *contained, void *made)
{
    cl_uint name = PARAMETER(contained, 1, cl_uint);
    void *value = PARAMETER(contained, 3, void *);
    if (contained->subject && (name < CL_MEM_TYPE || name > CL_MEM_PROPERTIES))
        proxy_retire(contained->subject, EXEMPT_SHARED); /* a vendor's query may export it */
    bool gives_parent = name == CL_MEM_ASSOCIATED_MEMOBJECT || name == CL_IMAGE_BUFFER;
    if (!value || (name != CL_MEM_FLAGS && !gives_parent))
        return made;
    struct proxy *parent = bindings_pin_next(handle_at(contained, 0), &(cl_uint){0});
    const struct proxy *root = contained->subject ? contained->subject : parent;
    if (gives_parent && parent && memcmp(value, &parent->real, sizeof(cl_mem)) == 0)
        memcpy(value, &parent->handle, sizeof(cl_mem));
    /* One that was brought back has this flag, and so do its views. */
    if (name == CL_MEM_FLAGS && root && !(root->flags & CL_MEM_COPY_HOST_PTR)) {
        cl_mem_flags flags;
        memcpy(&flags, value, sizeof flags);
        flags &= ~(cl_mem_flags)CL_MEM_COPY_HOST_PTR;
        memcpy(value, &flags, sizeof flags);
    }
    if (parent)
        proxy_unpin(parent);
    return made;
}

/* The block of arguments has the handles too, at the places that the call lists. */
static void begin_native_kernel(struct contained_call *contained)
{
    struct loan *loan = &contained->loan;
    char *block = PARAMETER(contained, 2, void *);
    size_t size = PARAMETER(contained, 3, size_t);
    cl_uint count = PARAMETER(contained, 4, cl_uint);
    const cl_mem *given = PARAMETER(contained, 5, const cl_mem *);
    const cl_mem *list = PARAMETER(contained, 5, const cl_mem *) = loan_buffers(loan, count, given);
    const void **places = PARAMETER(contained, 6, const void **);
    if (list == given || !list || !block || !places)
        return;
    char *copy = PARAMETER(contained, 2, void *) = loan_copy(loan, block, 1, size);
    places = PARAMETER(contained, 6, const void **) =
        loan_copy(loan, places, count, sizeof(void *));
    for (cl_uint i = 0; copy && places && i < count; i++) {
        size_t offset = (uintptr_t)places[i] - (uintptr_t)block;
        if (offset < size && size - offset >= sizeof(cl_mem))
            places[i] = memcpy(copy + offset, &list[i], sizeof(cl_mem));
    }
}

/* Kernels */

/* A number may equal a proxy by chance. Of the two, only a buffer can be set to no value at all. */
static bool takes_a_buffer(struct cl_call *call, cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_address_qualifier space = 0;
    if (kernel &&
        DRIVER_OF(call, kernel, clGetKernelArgInfo)(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                                    sizeof space, &space, NULL) == CL_SUCCESS &&
        space)
        return space != CL_KERNEL_ARG_ADDRESS_PRIVATE;
    return DRIVER(call, clSetKernelArg)(kernel, index, sizeof(cl_mem), NULL) == CL_SUCCESS;
}

static void begin_argument(struct contained_call *contained)
{
    struct loan *loan = &contained->loan;
    const void **value = &PARAMETER(contained, 3, const void *);
    cl_mem buffer = NULL;
    if (*value && PARAMETER(contained, 2, size_t) == sizeof(cl_mem))
        memcpy(&buffer, *value, sizeof(cl_mem));
    if (!is_proxy(buffer) ||
        !takes_a_buffer(loan->call, handle_at(contained, 0), PARAMETER(contained, 1, cl_uint)))
        return;
    contained->subject = loan_look_up(loan, buffer, KIND_BUFFER).proxy;
    buffer = loan_buffer(loan, contained->subject);
    *value = loan_copy(loan, &buffer, 1, sizeof(cl_mem));
}

/* A call that is not entered may be the driver's own, with its own handle for the same buffer. */
static void *end_argument(struct contained_call *contained, void *made)
{
    if (contained->subject || contained->loan.is_entered)
        bindings_set(handle_at(contained, 0), PARAMETER(contained, 1, cl_uint), contained->subject);
    return made;
}

static void *end_clone(struct contained_call *contained, void *made)
{
    bindings_copy(made, handle_at(contained, 0));
    return made;
}

/* The arguments become part of the call, so that its command is noted on them. */
static void begin_launch(struct contained_call *contained)
{
    bool is_recorded = contained->id == ID_clCommandNDRangeKernelKHR;
    const void *kernel = handle_at(contained, is_recorded ? 3 : 1);
    cl_uint index = 0;
    for (struct proxy *proxy; (proxy = bindings_pin_next(kernel, &index));) {
        if (is_recorded)
            proxy_retire(proxy, EXEMPT_SHARED);
        loan_keep(&contained->loan, proxy);
    }
}

const struct special_call special_calls[OPENCL_FUNCTION_COUNT] = {
    [ID_clRetainEvent] = {begin_retain, end_retain},
    [ID_clRetainMemObject] = {begin_retain, end_retain},
    [ID_clReleaseEvent] = {begin_release, end_release},
    [ID_clReleaseMemObject] = {begin_release, end_release},
    [ID_clReleaseKernel] = {.begin = forget_bindings_if_last},

    [ID_clGetEventInfo] = {.begin = begin_event_query},
    [ID_clGetEventProfilingInfo] = {.begin = begin_profiling_query},
    [ID_clSetEventCallback] = {.begin = relay_event_callback},

    [ID_clCreateBuffer] = {.end = end_creation},
    [ID_clCreateBufferWithProperties] = {.end = end_creation},
    [ID_clCreateSubBuffer] = {.end = end_view},
    [ID_clCreateImage] = {.end = end_view},
    [ID_clCreateImageWithProperties] = {.end = end_view},
    [ID_clEnqueueMapBuffer] = {.end = end_map},
    [ID_clEnqueueUnmapMemObject] = {.end = end_map},
    [ID_clGetMemObjectInfo] = {.end = end_memory_query},
    [ID_clGetImageInfo] = {.end = end_memory_query},
    [ID_clSetMemObjectDestructorCallback] = {.begin = relay_destructor},
    [ID_clEnqueueNativeKernel] = {.begin = begin_native_kernel},

    [ID_clSetKernelArg] = {begin_argument, end_argument},
    [ID_clSetKernelArgSVMPointer] = {.end = end_argument},
    [ID_clCloneKernel] = {.end = end_clone},
    [ID_clEnqueueNDRangeKernel] = {.begin = begin_launch},
    [ID_clEnqueueTask] = {.begin = begin_launch},
    [ID_clCommandNDRangeKernelKHR] = {.begin = begin_launch},
};
