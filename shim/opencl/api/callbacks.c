#include "opencl/api/callbacks.h"

#include "opencl/api/handlers.h"
#include "opencl/features/capture_wait.h"
#include "opencl/state/queue_turns.h"
#include "opencl/state/split_events.h"

#include <stdlib.h>

struct target {
    void *callback;
    void *data;
};

struct relay {
    struct target target;
    _Atomic int references; /* the call that set it, and the callback */
};

static struct relay *make_relay(void *callback, void **data)
{
    if (callback)
        queue_turns_note_host_dependency();
    struct relay *relay = callback ? malloc(sizeof *relay) : NULL;
    if (relay) {
        *relay = (struct relay){{callback, *data}, 2};
        *data = relay;
    }
    return relay;
}

static void relay_unref(struct relay *relay)
{
    KEEP_ERRNO;
    if (--relay->references == 0)
        free(relay);
}

/* The callback's reference goes first, since it may never return. */
static struct target take_target(struct relay *relay)
{
    struct target target = relay->target;
    relay_unref(relay);
    return target;
}

void relay_finish(struct relay *relay, bool may_fire)
{
    if (relay && may_fire)
        relay_unref(relay);
    else
        free(relay);
}

static void on_object(void *handle, void *data)
{
    struct target target = take_target(data);
    BACK_IN_THE_PROGRAM(((void (*)(void *, void *))target.callback)(handle, target.data));
}

static void on_event(cl_event event, cl_int status, void *data)
{
    struct target target = take_target(data);
    released_forget(event); /* it is valid during its callback, even if released */
    capture_count_callbacks(1);
    BACK_IN_THE_PROGRAM(((event_callback)target.callback)(event, status, target.data));
    split_event_unref(event);
    capture_count_callbacks(-1);
}

static void on_svm_free(cl_command_queue queue, cl_uint count, void **pointers, void *data)
{
    struct target target = take_target(data);
    BACK_IN_THE_PROGRAM(((svm_callback)target.callback)(queue, count, pointers, target.data));
}

struct relay *relay_program_callback(program_callback *callback, void **data)
{
    struct relay *relay = make_relay(*callback, data);
    if (relay)
        *callback = (program_callback)on_object;
    return relay;
}

struct relay *relay_svm_callback(svm_callback *callback, void **data)
{
    struct relay *relay = make_relay(*callback, data);
    if (relay)
        *callback = on_svm_free;
    return relay;
}

/* The three destructor callbacks differ only in the type of their handle. */
static cl_int set_destructor(struct cl_call *call, void *handle, void *callback, void *data)
{
    struct relay *relay = make_relay(callback, &data);
    cl_int status = CALL_DRIVER(call, clSetMemObjectDestructorCallback, handle,
                                relay ? (void *)on_object : callback, data);
    relay_finish(relay, status == CL_SUCCESS);
    return status;
}

cl_int cl_set_memory_callback(struct cl_call *call, cl_mem memory, memory_callback callback,
                              void *data)
{
    return set_destructor(call, memory, callback, data);
}

cl_int cl_set_context_callback(struct cl_call *call, cl_context context, context_callback callback,
                               void *data)
{
    return set_destructor(call, context, callback, data);
}

cl_int cl_set_program_callback(struct cl_call *call, cl_program program, program_callback callback,
                               void *data)
{
    return set_destructor(call, program, callback, data);
}

cl_int cl_set_event_callback(struct cl_call *call, cl_event event, cl_int when,
                             event_callback callback, void *data)
{
    struct relay *relay = make_relay(callback, &data);
    if (relay)
        split_event_ref(event);
    cl_int status =
        CALL_DRIVER(call, clSetEventCallback, event, when, relay ? on_event : callback, data);
    if (relay && status != CL_SUCCESS)
        split_event_unref(event);
    relay_finish(relay, status == CL_SUCCESS);
    return status;
}
