/* The one path of a launch: observers, then the driver or a repair, then observers again. */
#include "opencl/api/handlers.h"
#include "opencl/features/observer.h"
#include "opencl/repair/repair.h"
#include "opencl/state/split_events.h"

static const struct launch_observer *const observers[] = {
#define OBSERVER(name) &name,
#include "opencl/features/observers.def"
#undef OBSERVER
};

static cl_int run(struct launch *launch, cl_int (*enqueue)(const struct launch *launch))
{
    struct cl_call *call = launch->call;
    launch->kernel = kernel_find(launch->handle);
    call->launched = launch->kernel;
    call->subject = launch->kernel ? launch->kernel->name : NULL;

    for (size_t i = 0; i < COUNT_OF(observers); i++) {
        if (observers[i]->before)
            observers[i]->before(launch);
    }
    launch->status = enqueue(launch);
    for (size_t i = 0; i < COUNT_OF(observers); i++) {
        if (observers[i]->after)
            observers[i]->after(launch);
    }

    if (launch->own_event) {
        split_event_unref(launch->own_event);
        DRIVER(call, clReleaseEvent)(launch->own_event);
    }
    return launch->status;
}

cl_int cl_enqueue_kernel(struct cl_call *call, cl_command_queue queue, cl_kernel handle,
                         cl_uint dimensions, const size_t *offset, const size_t *global,
                         const size_t *local, cl_uint wait_count, const cl_event *wait_list,
                         cl_event *event)
{
    struct launch launch = {call,   queue, handle,     dimensions, offset,
                            global, local, wait_count, wait_list,  .event = event};
    return run(&launch, repair_enqueue);
}

/* A task is a single work-item, which no limit on groups can reject. */
static cl_int enqueue_task(const struct launch *launch)
{
    return CALL_DRIVER(launch->call, clEnqueueTask, launch->queue, launch->handle,
                       launch->wait_count, launch->wait_list, launch->event);
}

cl_int cl_enqueue_task(struct cl_call *call, cl_command_queue queue, cl_kernel handle,
                       cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    const size_t one = 1;
    struct launch launch = {call, queue, handle,     1,         NULL,
                            &one, &one,  wait_count, wait_list, .event = event};
    return run(&launch, enqueue_task);
}
