/*
 * A contained event is only its slot: a count of references, the number of its queue, and the
 * number of its traits. Traits are the rest of what is known, and are kept once for all the events
 * that share them. The event stays in its sites' totals, but leaves the ledger.
 */
#include "opencl/contain/events.h"

#include "opencl/contain/used_queues.h"
#include "opencl/diagnose/diagnose.h"
#include "opencl/state/disguises.h"
#include "opencl/state/split_events.h"
#include "runtime/locks.h"

#include <stdlib.h>

struct traits {
    struct holders holders; /* without their count */
    uint64_t command_type;
};

struct known_traits {
    UT_hash_handle hh;
    struct traits traits;
    uint32_t number;
};

static struct known_traits *known;
static const struct traits **numbered;

/* False when out of memory. */
static bool number_of(struct traits traits, uint32_t *number)
{
    traits.holders.references = 0;
    struct known_traits *found = TABLE_FIND(known, traits, traits);
    if (!found) {
        uint32_t count = HASH_COUNT(known);
        const struct traits **more = realloc(numbered, (count + 1) * sizeof(struct traits *));
        numbered = more ? more : numbered;
        found = more ? malloc(sizeof *found) : NULL;
        if (!found)
            return false;
        *found = (struct known_traits){.traits = traits, .number = count};
        numbered[count] = &found->traits;
        if (!TABLE_ADD(known, traits, found)) {
            free(found);
            return false;
        }
    }
    *number = found->number;
    return true;
}

/* The slot has no references if another thread has released the event. */
static struct slot read_event(const void *handle, struct traits *traits)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct slot slot = slot_read(handle);
    if (slot.references == SLOT_IS_FREE || slot.references == SLOT_HAS_RECORD)
        return (struct slot){.references = 0};
    *traits = *numbered[slot.traits];
    traits->holders.references = slot.references;
    return slot;
}

static bool replace_by_slot(struct proxy *proxy, struct traits traits)
{
    SCOPED_LOCK(LOCK_PROXIES);
    uint32_t number;
    if (!number_of(traits, &number))
        return false;
    ADD(proxy->suspect->record->objects, 1);
    proxy_replace(proxy,
                  (struct slot){proxy->references, .traits = number, .queue = proxy->queues[0]});
    return true;
}

/* Returns how many references the driver is to be given back. */
static uint32_t take_from_ledger(struct proxy *proxy, cl_command_type type)
{
    SCOPED_UNINTERRUPTED;
    if (!proxy_begin_leaving(proxy))
        return 0;
    struct traits traits = {.command_type = type};
    struct release release = ledger_detach(proxy->real, &traits.holders);
    bool is_detached = release.last != NULL;
    ledger_confirm(release);
    /* The counts differ after a call that the shim could not record. */
    if (is_detached && traits.holders.references == proxy->references &&
        replace_by_slot(proxy, traits))
        return traits.holders.references;
    if (is_detached)
        ledger_attach((struct new_object){proxy->real, .kind = KIND_EVENT}, &traits.holders);
    proxy_end_move(proxy, PROXY_RESIDENT);
    return 0;
}

/* The same, or 0 if it has to stay. Otherwise the record has gone. */
static uint32_t inspect(struct cl_call *call, struct proxy *proxy)
{
    cl_event event = proxy->real;
    cl_int status = CL_QUEUED;
    cl_command_type type = disguise_of(event);
    DRIVER(call, clGetEventInfo)
    (event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (!type)
        DRIVER(call, clGetEventInfo)(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    if (status < CL_COMPLETE)
        proxy_retire(proxy, EXEMPT_FAILED);
    else if (status > CL_COMPLETE)
        proxy_exempt(proxy, EXEMPT_IN_USE);
    return status == CL_COMPLETE ? take_from_ledger(proxy, type) : 0;
}

static void give_back(struct cl_call *call, cl_event event, uint32_t references)
{
    diagnose_event_release(call, event);
    disguise_forget(event);
    while (references-- > 0) {
        split_event_unref(event);
        DRIVER(call, clReleaseEvent)(event);
    }
}

bool event_contain(struct cl_call *call, struct proxy *proxy)
{
    if (!proxy_begin_inspection(call, proxy, 0)) {
        proxy_unpin(proxy);
        return false;
    }
    cl_event event = proxy->real;
    uint32_t references = inspect(call, proxy);
    if (references > 0) {
        give_back(call, event, references);
    } else {
        proxy_end_inspection(proxy);
        proxy_unpin(proxy);
    }
    DRIVER(call, clReleaseEvent)(event);
    return references > 0;
}

static bool write_event(const void *handle, struct slot slot, struct traits traits)
{
    if (traits.holders.references == 0)
        return slot_write(handle, (struct slot){.references = SLOT_IS_FREE});
    uint32_t number;
    return number_of(traits, &number) &&
           slot_write(handle, (struct slot){traits.holders.references, .traits = number,
                                            .queue = slot.queue});
}

cl_int contained_event_retain(const void *handle, struct trace_site *site)
{
    SCOPED_LOCK(LOCK_PROXIES);
    struct traits traits;
    struct slot slot = read_event(handle, &traits);
    if (slot.references == 0)
        return CL_INVALID_EVENT;
    if (slot.references + 1 == SLOT_HAS_RECORD)
        return CL_OUT_OF_RESOURCES;
    holders_retain(&traits.holders, site ? site : traits.holders.sites[0]);
    return write_event(handle, slot, traits) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_int contained_event_release(const void *handle, trace_ref stack)
{
    struct slot slot;
    {
        SCOPED_LOCK(LOCK_PROXIES);
        struct traits traits;
        slot = read_event(handle, &traits);
        if (slot.references == 0)
            return CL_INVALID_EVENT;
        holders_release(&traits.holders, stack, 0);
        if (!write_event(handle, slot, traits))
            return CL_OUT_OF_HOST_MEMORY;
        if (slot.references > 1)
            return CL_SUCCESS;
        struct suspect *suspect = (struct suspect *)slot_pool_of(handle);
        suspect->held--;
        ADD(suspect->record->objects, -1);
        released_remember(handle, suspect->site->head.ref);
    }
    used_queue_unref(slot.queue);
    return CL_SUCCESS;
}

static struct queue_facts facts_of_queue(uint32_t number)
{
    struct queue_facts facts = used_queue_borrow(number);
    if (facts.handle)
        used_queue_return(number);
    released_forget(facts.handle);
    released_forget(facts.context);
    return facts;
}

cl_int contained_event_info(const void *handle, cl_event_info name, size_t size, void *value,
                            size_t *needed)
{
    struct traits traits;
    struct slot slot = read_event(handle, &traits);
    if (slot.references == 0)
        return CL_INVALID_EVENT;
    union {
        cl_uint number;
        void *handle;
    } answer;
    size_t length = sizeof answer.number;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        answer.number = CL_COMPLETE;
    } else if (name == CL_EVENT_COMMAND_TYPE) {
        answer.number = (cl_uint)traits.command_type;
    } else if (name == CL_EVENT_REFERENCE_COUNT) {
        answer.number = slot.references;
    } else if (name == CL_EVENT_COMMAND_QUEUE || name == CL_EVENT_CONTEXT) {
        struct queue_facts queue = facts_of_queue(slot.queue);
        if (!queue.handle)
            return CL_INVALID_OPERATION;
        answer.handle = name == CL_EVENT_CONTEXT ? (void *)queue.context : (void *)queue.handle;
        length = sizeof answer.handle;
    } else {
        return CL_INVALID_VALUE;
    }
    if (value && size < length)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &answer, length);
    if (needed)
        *needed = length;
    return CL_SUCCESS;
}

static cl_event new_complete_event(struct cl_call *call, cl_context context)
{
    cl_event event = context ? DRIVER_OF(call, context, clCreateUserEvent)(context, NULL) : NULL;
    released_forget(event);
    if (!event || DRIVER_OF(call, event, clSetUserEventStatus)(event, CL_COMPLETE) == CL_SUCCESS)
        return event;
    DRIVER(call, clReleaseEvent)(event);
    return NULL;
}

cl_event contained_event_substitute(struct cl_call *call, const void *handle,
                                    cl_command_queue queue)
{
    if (queue) {
        cl_context context = NULL;
        DRIVER(call, clGetCommandQueueInfo)
        (queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
        return new_complete_event(call, context);
    }
    struct traits traits;
    uint32_t number = read_event(handle, &traits).queue;
    struct queue_facts own = used_queue_borrow(number);
    if (!own.handle)
        return NULL;
    cl_event event = new_complete_event(call, own.context);
    used_queue_return(number);
    return event;
}
