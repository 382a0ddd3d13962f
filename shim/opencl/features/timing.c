/* GPUSHIM_TIMING: adds each launch's time on the device to its kernel's record, once it has run. */
#include "opencl/features/observer.h"
#include "opencl/state/split_events.h"
#include "runtime/settings.h"

#include <stdlib.h>

struct watch {
    __typeof__(&clGetEventProfilingInfo) ask;
    struct trace_kernel *record;
};

static void on_complete(cl_event event, cl_int status, void *context)
{
    KEEP_ERRNO;
    struct watch *watch = context;
    cl_ulong start;
    cl_ulong end;
    if (status == CL_COMPLETE &&
        watch->ask(split_event_first(event), CL_PROFILING_COMMAND_START, sizeof start, &start,
                   NULL) == CL_SUCCESS &&
        watch->ask(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) == CL_SUCCESS &&
        end >= start) {
        ADD(watch->record->device_ns, end - start);
        ADD(watch->record->timed_launches, 1);
    }
    split_event_unref(event);
    free(watch);
}

static void ask_for_event(struct launch *launch)
{
    if (settings.timing)
        launch_need_event(launch);
}

static void watch_event(struct launch *launch)
{
    struct cl_call *call = launch->call;
    struct watch *watch =
        settings.timing && launch_is_under_way(launch) ? malloc(sizeof *watch) : NULL;
    if (!watch)
        return;
    *watch =
        (struct watch){DRIVER(call, clGetEventProfilingInfo), LOAD(launch->kernel->entry.record)};
    cl_event event = *launch->event;
    split_event_ref(event);
    if (DRIVER_OF(call, event, clSetEventCallback)(event, CL_COMPLETE, on_complete, watch) !=
        CL_SUCCESS) {
        split_event_unref(event);
        free(watch);
    }
}

const struct launch_observer timing_observer = {ask_for_event, watch_event};
