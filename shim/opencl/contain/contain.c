#include "opencl/contain/contain.h"

#include "opencl/contain/relays.h"
#include "opencl/contain/special_calls.h"
#include "policy/active_rules.h"
#include "runtime/host.h"

#include <stdlib.h>

static cl_mem lend_buffer(struct contained_call *contained, cl_mem handle)
{
    if (!is_proxy(handle))
        return handle;
    contained->subject = loan_look_up(&contained->loan, handle, KIND_BUFFER).proxy;
    return loan_buffer(&contained->loan, contained->subject);
}

/* special_calls.c has every other call that takes one event. This one is only for user events. */
static cl_event lend_event(struct contained_call *contained, cl_event handle)
{
    if (is_proxy(handle) && !contained->loan.failure)
        contained->loan.failure = CL_INVALID_EVENT;
    return handle;
}

static const cl_image_desc *lend_image_description(struct contained_call *contained,
                                                   const cl_image_desc *description)
{
    if (!description || !is_proxy(description->buffer))
        return description;
    cl_image_desc *copy = loan_copy(&contained->loan, description, 1, sizeof *copy);
    if (copy)
        copy->buffer = lend_buffer(contained, copy->buffer);
    return copy;
}

/* A list of only contained events is now empty, which to some calls means something else. */
static const cl_event *lend_events(struct contained_call *contained, cl_uint *count,
                                   const cl_event *given)
{
    struct loan *loan = &contained->loan;
    const cl_event *list = loan_events(loan, count, given);
    int id = contained->id;
    if (loan->failure == CL_INVALID_EVENT && id != ID_clWaitForEvents &&
        id != ID_clEnqueueWaitForEvents)
        loan->failure = CL_INVALID_EVENT_WAIT_LIST;
    if (list || !given || loan->failure)
        return list;
    contained->is_answered =
        id == ID_clWaitForEvents || (id == ID_clEnqueueWaitForEvents && contained->queue);
    if (id != ID_clEnqueueMarkerWithWaitList && id != ID_clEnqueueBarrierWithWaitList)
        return NULL;
    /* These would wait for every earlier command. */
    cl_event substitute =
        contained->queue ? loan_substitute(loan, given[0], contained->queue) : NULL;
    *count = substitute != NULL;
    return substitute ? loan_copy(loan, &substitute, 1, sizeof(cl_event)) : NULL;
}

static void lend(struct contained_call *contained, size_t i)
{
#define VALUE(type) PARAMETER(contained, i, type)
#define COUNT PARAMETER(contained, i - 1, cl_uint)
    switch (contained->parameters[i].type) {
    case PARAMETER_QUEUE:
        contained->queue = VALUE(cl_command_queue);
        break;
    case PARAMETER_NEW_EVENT:
        contained->event = VALUE(cl_event *);
        break;
    case PARAMETER_EVENT:
        VALUE(cl_event) = lend_event(contained, VALUE(cl_event));
        break;
    case PARAMETER_MEMORY:
        VALUE(cl_mem) = lend_buffer(contained, VALUE(cl_mem));
        break;
    case PARAMETER_EVENTS:
        VALUE(const cl_event *) = lend_events(contained, &COUNT, VALUE(const cl_event *));
        break;
    case PARAMETER_MEMORIES:
        VALUE(const cl_mem *) = loan_buffers(&contained->loan, COUNT, VALUE(const cl_mem *));
        break;
    case PARAMETER_IMAGE_DESCRIPTION:
        VALUE(const cl_image_desc *) =
            lend_image_description(contained, VALUE(const cl_image_desc *));
        break;
    default:
        break;
    }
#undef VALUE
#undef COUNT
}

static bool needs_driver(const struct contained_call *contained)
{
    return !contained->is_answered && !contained->loan.failure;
}

bool contain_begin(struct contained_call *contained)
{
    KEEP_ERRNO;
    SCOPED_NO_CANCEL;
    if (!contained->loan.call->base.binding->library)
        return true;
    if (special_calls[contained->id].begin)
        special_calls[contained->id].begin(contained);
    for (size_t i = 0; contained->parameters[i].type && needs_driver(contained); i++)
        lend(contained, i);
    if (needs_driver(contained))
        return true;
    contained->is_answered = true;
    contained->loan.call->status = contained->loan.failure;
    return false;
}

/*
 * Many drivers allocate only when a command first uses a buffer. A split launch is not run again,
 * since some of its parts may have run.
 */
static bool has_run_out(const struct contained_call *contained)
{
    const struct cl_call *call = contained->loan.call;
    if (contained->queue && call->launched && rules_mention(RULE_SPLIT))
        return false;
    return contained->queue || !call->is_allocation
               ? call->status == CL_MEM_OBJECT_ALLOCATION_FAILURE
               : is_out_of_device_memory(call->status);
}

bool contain_retry(struct contained_call *contained)
{
    struct cl_call *call = contained->loan.call;
    if (!has_run_out(contained) || !suspects_make_room(call, &contained->loan.relief))
        return false;
    free(call->detail);
    diagnosis_free(call->diagnosis);
    call->detail = NULL;
    call->diagnosis = NULL;
    call->status = CL_SUCCESS;
    return true;
}

static void note_command(struct proxy *proxy, void *context)
{
    const struct contained_call *contained = context;
    proxy_note_command(contained->loan.call, proxy, contained->queue);
}

void *contain_end(struct contained_call *contained, void *made)
{
    KEEP_ERRNO;
    SCOPED_NO_CANCEL;
    struct loan *loan = &contained->loan;
    bool is_done = !contained->is_answered && loan->call->status == CL_SUCCESS &&
                   loan->call->base.binding->library;
    if (is_done && contained->queue)
        loan_visit_buffers(loan, note_command, contained);
    if (is_done && special_calls[contained->id].end)
        made = special_calls[contained->id].end(contained, made);
    if (!is_done && contained->relay)
        relay_cancel(contained->relay);
    loan_end(loan);
    if (is_done && loan->is_entered && contained->queue && contained->event && *contained->event)
        *contained->event = suspects_adopt_event(loan->call, *contained->event, contained->queue);
    return made;
}
