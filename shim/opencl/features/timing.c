#include "opencl/features/timing.h"

#include "base/table.h"
#include "opencl/api/hooks.h"
#include "opencl/api/objects.h"
#include "runtime/locks.h"
#include "runtime/settings.h"

#include <stdlib.h>

enum {
    MAX_PROPERTIES = 16
};

/* A queue whose profiling is ours. The record stays until its handle is given to another. */
struct profiled {
    struct table_entry entry;
    size_t count;
    cl_queue_properties asked[MAX_PROPERTIES];
};

static struct table queues;

static cl_command_queue queue_made(struct cl_call *call, cl_command_queue queue,
                                   const struct profiled *hidden)
{
    if (queue)
        object_made(call, queue, KIND_QUEUE);
    if (!queue || !settings.timing)
        return queue;
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct profiled *record = (struct profiled *)table_find(&queues, queue);
    if (record)
        table_remove(&queues, &record->entry);
    free(record);
    record = hidden ? malloc(sizeof *record) : NULL;
    if (record) {
        *record = *hidden;
        record->entry.key = queue;
        if (!table_insert(&queues, &record->entry))
            free(record);
    }
    return queue;
}

static bool is_hidden(cl_command_queue queue, struct profiled *copy)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    const struct profiled *record = (struct profiled *)table_find(&queues, queue);
    if (record)
        *copy = *record;
    return record != NULL;
}

cl_command_queue cl_create_queue(struct cl_call *call, cl_context context, cl_device_id device,
                                 cl_command_queue_properties flags, cl_int *status)
{
    cl_command_queue queue = NULL;
    if (settings.timing && !(flags & CL_QUEUE_PROFILING_ENABLE))
        queue = CALL_DRIVER(call, clCreateCommandQueue, context, device,
                            flags | CL_QUEUE_PROFILING_ENABLE, status);
    if (queue)
        return queue_made(call, queue, &(struct profiled){.count = 0});
    return queue_made(call, CALL_DRIVER(call, clCreateCommandQueue, context, device, flags, status),
                      NULL);
}

/* False if the list has profiling already, or is too long. */
static bool add_profiling(const cl_queue_properties *asked, struct profiled *record,
                          cl_queue_properties *changed)
{
    size_t end = 0;
    cl_queue_properties flags = 0;
    for (size_t at = 0; asked && (record->count = at + 1, asked[at]); at += 2) {
        if (at + 5 > MAX_PROPERTIES)
            return false;
        memcpy(&record->asked[at], &asked[at], 2 * sizeof *asked);
        if (asked[at] == CL_QUEUE_PROPERTIES) {
            flags = asked[at + 1];
        } else {
            changed[end++] = asked[at];
            changed[end++] = asked[at + 1];
        }
    }
    changed[end] = CL_QUEUE_PROPERTIES;
    changed[end + 1] = flags | CL_QUEUE_PROFILING_ENABLE;
    return !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

cl_command_queue cl_create_queue_with_properties(struct cl_call *call, cl_context context,
                                                 cl_device_id device,
                                                 const cl_queue_properties *asked, cl_int *status)
{
    struct profiled record = {.count = 0};
    cl_queue_properties changed[MAX_PROPERTIES] = {0};
    cl_command_queue queue = NULL;
    if (settings.timing && add_profiling(asked, &record, changed))
        queue =
            CALL_DRIVER(call, clCreateCommandQueueWithProperties, context, device, changed, status);
    if (queue)
        return queue_made(call, queue, &record);
    return queue_made(
        call, CALL_DRIVER(call, clCreateCommandQueueWithProperties, context, device, asked, status),
        NULL);
}

cl_int cl_get_queue_info(struct cl_call *call, cl_command_queue queue, cl_command_queue_info name,
                         size_t size, void *value, size_t *needed)
{
    struct profiled record;
    bool hides = settings.timing && is_hidden(queue, &record);
    if (hides && name == CL_QUEUE_PROPERTIES_ARRAY &&
        DRIVER(call, clGetCommandQueueInfo)(queue, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return answer_with(
            &(struct text){(char *)record.asked, .length = record.count * sizeof *record.asked},
            size, value, needed);
    cl_int status = CALL_DRIVER(call, clGetCommandQueueInfo, queue, name, size, value, needed);
    if (hides && status == CL_SUCCESS && value && name == CL_QUEUE_PROPERTIES)
        *(cl_command_queue_properties *)value &=
            ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return object_queried(status, name, size, value);
}

cl_int cl_get_profiling_info(struct cl_call *call, cl_event event, cl_profiling_info name,
                             size_t size, void *value, size_t *needed)
{
    cl_command_queue queue = NULL;
    struct profiled record;
    if (settings.timing)
        DRIVER(call, clGetEventInfo)
    (event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    if (queue && is_hidden(queue, &record))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return CALL_DRIVER(call, clGetEventProfilingInfo, event, name, size, value, needed);
}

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
        watch->ask(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) == CL_SUCCESS &&
        watch->ask(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) == CL_SUCCESS &&
        end >= start) {
        ADD(watch->record->device_ns, end - start);
        ADD(watch->record->timed_launches, 1);
    }
    free(watch);
}

void timing_watch(struct cl_call *call, cl_event launch, struct trace_kernel *record)
{
    struct watch *watch = malloc(sizeof *watch);
    if (!watch)
        return;
    *watch = (struct watch){DRIVER(call, clGetEventProfilingInfo), record};
    if (DRIVER(call, clSetEventCallback)(launch, CL_COMPLETE, on_complete, watch) != CL_SUCCESS)
        free(watch);
}
