/*
 * A driver's event keeps its queue and its context alive. A contained one has this table do it. But
 * a program may make a queue for each frame, so a queue is let go once the program has released it,
 * its commands have finished, and enough newer ones have come.
 *
 * A marker tells when commands have finished. It waits for every earlier command, in any kind of
 * queue, and holds up no later one.
 */
#include "opencl/contain/used_queues.h"

#include "base/hash_table.h"
#include "opencl/emulate/user_events.h"
#include "runtime/locks.h"

#include <stdlib.h>

enum {
    RECENT_QUEUES = 16,
    HINTS = 256,
};

struct used_queue {
    UT_hash_handle hh;
    uint32_t number;
    const struct library *library;
    struct queue_facts facts;
    uint64_t references;
    unsigned borrowers; /* their references are among those */

    uint64_t last_command;
    uint64_t finished; /* every command up to this time has */
    bool is_polled;    /* by a thread, which alone may touch the two below */
    cl_event marker;
    uint64_t marked;
};

static struct used_queue *queues;
static uint32_t last_number;
static uint64_t now;
/* Numbers by handle. A miss gives a queue a second number, which does no harm. */
static uint32_t hints[HINTS];

static void destroy(struct used_queue *queue)
{
    if (!queue)
        return;
    if (queue->marker)
        CL(queue->library, clReleaseEvent)(queue->marker);
    CL(queue->library, clReleaseCommandQueue)(queue->facts.handle);
    free(queue);
}

static struct used_queue *borrow(uint32_t number)
{
    SCOPED_LOCK(LOCK_USED_QUEUES);
    struct used_queue *queue = TABLE_FIND(queues, number, number);
    if (queue) {
        queue->references++;
        queue->borrowers++;
    }
    return queue;
}

/* Returns the record if it is to be destroyed. */
static struct used_queue *unref(uint32_t number, unsigned borrowers, bool is_unwanted)
{
    SCOPED_LOCK(LOCK_USED_QUEUES);
    struct used_queue *queue = TABLE_FIND(queues, number, number);
    if (!queue)
        return NULL;
    queue->borrowers -= borrowers;
    bool is_idle = queue->borrowers == 0 && queue->finished >= queue->last_command;
    if (--queue->references > 0 && !(is_unwanted && is_idle))
        return NULL;
    TABLE_REMOVE(queues, queue);
    return queue;
}

struct queue_facts used_queue_borrow(uint32_t number)
{
    const struct used_queue *queue = borrow(number);
    return queue ? queue->facts : (struct queue_facts){0};
}

void used_queue_return(uint32_t number)
{
    destroy(unref(number, 1, false));
}

void used_queue_unref(uint32_t number)
{
    destroy(unref(number, 0, false));
}

/* Returns the time up to which the marker shows commands to have finished, or 0. */
static uint64_t poll_marker(struct used_queue *queue)
{
    const struct library *library = queue->library;
    if (!queue->marker &&
        CL(library, clEnqueueMarker)(queue->facts.handle, &queue->marker) != CL_SUCCESS)
        return 0;
    /* Some drivers run the queue inside a flush, which a user event would then hold up for ever. */
    if (!user_events_are_unset())
        CL(library, clFlush)(queue->facts.handle);
    cl_int status = CL_QUEUED;
    CL(library, clGetEventInfo)
    (queue->marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    if (status > CL_COMPLETE)
        return 0;
    /* One that has failed shows nothing: other commands may still be running. */
    CL(library, clReleaseEvent)(queue->marker);
    queue->marker = NULL;
    return status == CL_COMPLETE ? queue->marked : 0;
}

static bool has_reached(const struct used_queue *queue, uint64_t time)
{
    return queue->finished >= MIN(time, queue->last_command);
}

static bool begin_polling(struct used_queue *queue, uint64_t time)
{
    SCOPED_LOCK(LOCK_USED_QUEUES);
    if (queue->is_polled || has_reached(queue, time))
        return false;
    if (!queue->marker)
        queue->marked = now;
    return queue->is_polled = true;
}

static bool has_finished(struct used_queue *queue, uint64_t time)
{
    /* The first marker may be an old one. */
    for (int round = 0; round < 2 && begin_polling(queue, time); round++) {
        uint64_t finished = poll_marker(queue);
        SCOPED_LOCK(LOCK_USED_QUEUES);
        queue->finished = MAX(queue->finished, finished);
        queue->is_polled = false;
    }
    SCOPED_LOCK(LOCK_USED_QUEUES);
    return has_reached(queue, time);
}

bool used_queue_has_finished(uint32_t number, uint64_t time)
{
    struct used_queue *queue = borrow(number);
    if (!queue)
        return true;
    bool result = has_finished(queue, time);
    used_queue_return(number);
    return result;
}

uint64_t used_queue_note_command(uint32_t number)
{
    SCOPED_LOCK(LOCK_USED_QUEUES);
    struct used_queue *queue = TABLE_FIND(queues, number, number);
    now++;
    if (queue)
        queue->last_command = now;
    return now;
}

/* Goes round those that are not among the most recent. 0 if there is none. */
static uint32_t next_old_number(void)
{
    static uint32_t next;
    SCOPED_LOCK(LOCK_USED_QUEUES);
    const struct used_queue *queue = TABLE_FIND(queues, number, next);
    if (!queue || last_number - queue->number < RECENT_QUEUES)
        queue = queues;
    if (!queue || last_number - queue->number < RECENT_QUEUES)
        return 0;
    next = queue->hh.next ? ((const struct used_queue *)queue->hh.next)->number : 0;
    return queue->number;
}

static void let_go_of_an_old_one(void)
{
    uint32_t number = next_old_number();
    struct used_queue *queue = borrow(number);
    if (queue)
        destroy(unref(number, 1,
                      !ledger_holds(queue->facts.handle, FAMILY_COUNTED) &&
                          has_finished(queue, UINT64_MAX)));
}

static uint32_t ref_known(cl_command_queue handle)
{
    SCOPED_LOCK(LOCK_USED_QUEUES);
    struct used_queue *queue = TABLE_FIND(queues, number, hints[hash_pointer(handle) % HINTS]);
    if (!queue || queue->facts.handle != handle)
        return 0;
    queue->references++;
    return queue->number;
}

static uint32_t enter(struct used_queue *queue)
{
    SCOPED_LOCK(LOCK_USED_QUEUES);
    queue->number = last_number + 1;
    if (queue->number == 0 || !TABLE_ADD(queues, number, queue))
        return 0;
    return hints[hash_pointer(queue->facts.handle) % HINTS] = ++last_number;
}

uint32_t used_queue_ref(struct cl_call *call, cl_command_queue handle)
{
    uint32_t number = ref_known(handle);
    struct used_queue *queue = number ? NULL : calloc(1, sizeof *queue);
    if (!queue || DRIVER(call, clRetainCommandQueue)(handle) != CL_SUCCESS) {
        free(queue);
        return number;
    }
    cl_command_queue_properties properties = 0;
    cl_context context = NULL;
    DRIVER(call, clGetCommandQueueInfo)
    (handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    DRIVER(call, clGetCommandQueueInfo)
    (handle, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    queue->facts = (struct queue_facts){handle, context, properties & CL_QUEUE_PROFILING_ENABLE};
    queue->library = call->base.binding->library;
    queue->references = 1;
    number = enter(queue);
    if (!number)
        destroy(queue);
    for (int i = 0; i < 2 && !locks_are_held(); i++)
        let_go_of_an_old_one();
    return number;
}
