/* Kernel launches: as the program asks if the driver takes that, and otherwise as decided. */
#include "opencl/api/hooks.h"
#include "opencl/api/transfers.h"
#include "opencl/compile/variants.h"
#include "opencl/features/timing.h"
#include "opencl/repair/decisions.h"
#include "policy/active_rules.h"
#include "record/checksums.h"
#include "record/counters.h"
#include "runtime/settings.h"

#include <stdatomic.h>

static cl_int enqueue(const struct launch *launch, cl_kernel kernel, const size_t *global,
                      const size_t *local)
{
    return CALL_DRIVER(launch->call, clEnqueueNDRangeKernel, launch->queue, kernel,
                       launch->dimensions, launch->offset, global, local, launch->wait_count,
                       launch->wait_list, launch->event);
}

static cl_int enqueue_as_asked(const struct launch *launch)
{
    return enqueue(launch, launch->handle, launch->global, launch->local);
}

static bool is_about_size(cl_int status)
{
    return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE;
}

static cl_device_id device_of_queue(struct cl_call *call, cl_command_queue queue)
{
    cl_device_id device = NULL;
    DRIVER(call, clGetCommandQueueInfo)
    (queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    return device;
}

/* Fills in the ndrange and the device. False if the launch is not one that could be repaired. */
static bool examine(struct launch *launch)
{
    if (launch->device)
        return true;
    if (!launch->kernel || !launch->kernel->program || !launch->global || launch->dimensions < 1 ||
        launch->dimensions > DIMENSIONS)
        return false;
    struct ndrange ndrange =
        ndrange_of(launch->dimensions, launch->offset, launch->global, launch->local);
    launch->device = device_of_queue(launch->call, launch->queue);
    launch->ndrange = ndrange; /* copying it at once would wait for its stores to land */
    return launch->device != NULL;
}

static bool is_over_a_limit(const struct launch *launch, const struct device *device)
{
    struct limits limits = decision_limits(launch, device);
    enum violation violation = ndrange_violation(&launch->ndrange, &limits);
    return violation == VIOLATION_DEVICE || violation == VIOLATION_ITEM ||
           violation == VIOLATION_KERNEL;
}

/* CL_OUT_OF_RESOURCES has many causes, so the size is blamed only if it is really too large. */
static bool is_refusal(struct launch *launch, cl_int status)
{
    if (!(is_about_size(status) || status == CL_OUT_OF_RESOURCES) || !examine(launch))
        return false;
    struct device device;
    device_identify(launch->call, launch->device, &device);
    return is_about_size(status) || is_over_a_limit(launch, &device);
}

static bool fails_early_check(struct launch *launch)
{
    if (!rules_mention(RULE_CHECK_BEFORE_LAUNCH) || !examine(launch))
        return false;
    struct device device;
    device_identify(launch->call, launch->device, &device);
    struct subject subject = kernel_subject(launch->kernel, &device);
    return rules_say_yes(active_rules(), &subject, RULE_CHECK_BEFORE_LAUNCH) &&
           is_over_a_limit(launch, &device);
}

/* Resizing and virtualising work with any group that divides the global size, which can change. */
static void choose_sizes(const struct launch *launch, const struct decision *decision,
                         size_t global[DIMENSIONS], size_t local[DIMENSIONS])
{
    bool still_divides = true;
    memcpy(local, decision->local, sizeof decision->local);
    for (cl_uint i = 0; i < launch->dimensions; i++) {
        global[i] = launch->global[i];
        if (decision->keeps_groups)
            global[i] = global[i] / launch->local[i] * local[i];
        still_divides &= global[i] % local[i] == 0;
    }
    if (decision->takes_any_group && (!still_divides || group_size(local) < decision->limit / 2))
        group_divide(launch->dimensions, global, decision->items, decision->limit, local);
}

static cl_int enqueue_variant(const struct launch *launch, const struct variant *variant,
                              const size_t *global, const size_t *local)
{
    struct stand_in *stand_in = cl_has_unseen_arguments
                                    ? NULL
                                    : kernel_borrow_stand_in(launch->call, launch->kernel, variant);
    if (!stand_in)
        return CL_OUT_OF_HOST_MEMORY;
    cl_int status = arguments_replay(&launch->kernel->arguments, stand_in->handle);
    if (status == CL_SUCCESS)
        status = arguments_replay(&launch->kernel->execution_info, stand_in->handle);
    if (status == CL_SUCCESS)
        status = enqueue(launch, stand_in->handle, global, local);
    atomic_store_explicit(&stand_in->is_busy, false, memory_order_release);
    return status;
}

/* Whatever goes wrong, the program gets the driver's answer to the launch that it asked for. */
static cl_int follow(const struct launch *launch, struct decision *decision)
{
    while (decision && decision->strategy) {
        size_t global[DIMENSIONS];
        size_t local[DIMENSIONS];
        choose_sizes(launch, decision, global, local);
        cl_int status = decision->variant
                            ? enqueue_variant(launch, decision->variant, global, local)
                            : enqueue(launch, launch->handle, global, local);
        if (status == CL_SUCCESS) {
            decision_count(decision);
            return status;
        }
        decision = is_about_size(status) ? decision_make(launch, group_size(local) / 2) : NULL;
    }
    cl_int status = enqueue_as_asked(launch);
    if (decision) {
        decision_count(decision);
        launch->call->is_explained = is_about_size(status) || status == CL_OUT_OF_RESOURCES;
    }
    return status;
}

static cl_int repair_if_refused(struct launch *launch, cl_int status)
{
    bool is_refused = status != CL_SUCCESS && is_refusal(launch, status);
    return is_refused ? follow(launch, decision_make(launch, SIZE_MAX)) : status;
}

static cl_int run(struct launch *launch)
{
    const struct program *program = launch->kernel ? launch->kernel->program : NULL;
    struct decision *known =
        program && program->decisions && examine(launch) ? decision_find(launch) : NULL;
    if (known)
        return follow(launch, known);
    if (fails_early_check(launch))
        return follow(launch, decision_make(launch, SIZE_MAX));
    return repair_if_refused(launch, enqueue_as_asked(launch));
}

static void finish_if_ruled(struct cl_call *call, cl_command_queue queue,
                            const struct kernel *kernel)
{
    struct device device;
    device_identify(call, device_of_queue(call, queue), &device);
    struct subject subject = kernel_subject(kernel, &device);
    if (rules_say_yes(active_rules(), &subject, RULE_FINISH))
        DRIVER(call, clFinish)(queue);
}

static void checksum_buffers(const struct launch *launch)
{
    const struct kernel *kernel = launch->kernel;
    for (cl_uint i = 0; i < kernel->arguments.count && checksums_are_wanted(); i++) {
        const void *handle = argument_as_handle(&kernel->arguments.items[i]);
        if (handle && ledger_kind_of(handle) == KIND_BUFFER)
            transfer_checksum_buffer(launch->call, launch->queue, (cl_mem)handle, kernel->name, i);
    }
}

static cl_int conclude(const struct launch *launch, cl_int status)
{
    struct cl_call *call = launch->call;
    struct kernel *kernel = launch->kernel;
    call->launched = kernel;
    call->subject = kernel ? kernel->name : NULL;
    if (status != CL_SUCCESS || !kernel)
        return status;
    counter_add_launch(&kernel->record, kernel->name);
    if (settings.timing && launch->event)
        timing_watch(call, *launch->event, LOAD(kernel->record));
    if (settings.checksums)
        checksum_buffers(launch);
    if (rules_mention(RULE_FINISH))
        finish_if_ruled(call, launch->queue, kernel);
    return status;
}

cl_int cl_enqueue_kernel(struct cl_call *call, cl_command_queue queue, cl_kernel handle,
                         cl_uint dimensions, const size_t *offset, const size_t *global,
                         const size_t *local, cl_uint wait_count, const cl_event *wait_list,
                         cl_event *event)
{
    cl_event own_event = NULL;
    if (!event && settings.timing)
        event = &own_event;
    struct launch launch; /* its ndrange is left until it is needed, since clearing it takes time */
    launch.call = call;
    launch.queue = queue;
    launch.handle = handle;
    launch.dimensions = dimensions;
    launch.offset = offset;
    launch.global = global;
    launch.local = local;
    launch.wait_count = wait_count;
    launch.wait_list = wait_list;
    launch.event = event;
    launch.kernel = kernel_find(handle);
    launch.device = NULL;
    cl_int status = conclude(&launch, run(&launch));
    if (own_event)
        DRIVER(call, clReleaseEvent)(own_event);
    return status;
}

cl_int cl_enqueue_task(struct cl_call *call, cl_command_queue queue, cl_kernel handle,
                       cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct launch launch = {call, queue, .event = event, .kernel = kernel_find(handle)};
    return conclude(&launch,
                    CALL_DRIVER(call, clEnqueueTask, queue, handle, wait_count, wait_list, event));
}
