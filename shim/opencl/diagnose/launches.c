/* Launches that are over a limit: those that the driver refused, and those that it accepted. */
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#define ADVICE_CHECK_BEFORE_LAUNCH                                                             \
    "Some drivers drop such a launch. A rule with \"check-before-launch = yes\" has the shim " \
    "repair it first."
#define ADVICE_LESS_LOCAL_MEMORY \
    "Make its local arrays or arguments smaller, or keep that data in global memory."

struct measures {
    struct ndrange ndrange;
    struct limits limits;
    enum violation violation;
    uint64_t local_bytes;
    uint64_t argument_bytes; /* the part of that which arguments ask for */
    uint64_t local_limit;
};

/* An argument with only the size of a handle may as well be a null buffer. */
static uint64_t local_arguments(const struct kernel *kernel)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        const struct argument *argument = &kernel->arguments.items[i];
        if (argument->form == ARGUMENT_SIZE_ONLY && argument->size != sizeof(cl_mem))
            bytes += argument->size;
    }
    return bytes;
}

/* These are the driver's own limits. What a rule has lowered does not count. */
static bool measure(const struct launch *launch, struct measures *measures)
{
    struct cl_call *call = launch->call;
    if (!launch->kernel || !launch->global || launch->dimensions < 1 ||
        launch->dimensions > DIMENSIONS)
        return false;
    cl_device_id device = device_of_queue(call, launch->queue);
    if (!device)
        return false;
    cl_ulong reported = 0;
    DRIVER(call, clGetKernelWorkGroupInfo)
    (launch->handle, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof reported, &reported, NULL);
    measures->limits = device_limits(call, device, launch->handle);
    const size_t *required = measures->limits.required[0] > 0 ? measures->limits.required : NULL;
    measures->ndrange = ndrange_of(launch->dimensions, launch->offset, launch->global,
                                   launch->local ? launch->local : required);
    measures->violation = ndrange_violation(&measures->ndrange, &measures->limits);
    measures->argument_bytes = local_arguments(launch->kernel);
    /* The answer should include the arguments, but not every driver's does. */
    measures->local_bytes =
        reported < measures->argument_bytes ? reported + measures->argument_bytes : reported;
    measures->local_limit = device_number(call, device, CL_DEVICE_LOCAL_MEM_SIZE);
    return true;
}

static bool has_too_much_local_memory(const struct measures *measures)
{
    return measures->local_limit > 0 && measures->local_bytes > measures->local_limit;
}

static bool has_too_large_groups(const struct measures *measures)
{
    return measures->violation == VIOLATION_DEVICE || measures->violation == VIOLATION_ITEM ||
           measures->violation == VIOLATION_KERNEL;
}

/* These two write a clause that follows the kernel's name. */
static void describe_local_memory(const struct measures *measures, struct text *clause)
{
    text_printf(clause, "needs %s of local memory", exact_size(measures->local_bytes).text);
    if (measures->argument_bytes == measures->local_bytes)
        text_add(clause, " for its arguments");
    else if (measures->argument_bytes > 0)
        text_printf(clause, ", of which %s for its arguments",
                    exact_size(measures->argument_bytes).text);
    text_printf(clause, ", but the device has %s", exact_size(measures->local_limit).text);
}

static void describe_groups(const struct measures *measures, struct text *clause)
{
    char sizes[SIZES_TEXT];
    text_printf(clause, "asks for groups of %s, but ",
                sizes_text(sizes, measures->ndrange.dimensions, measures->ndrange.local));
    violation_describe(&measures->ndrange, &measures->limits, clause);
}

static void explain_local_memory(const struct launch *launch, const struct measures *measures)
{
    struct diagnosis **diagnosis = &launch->call->diagnosis;
    SCOPED_TEXT(clause);
    describe_local_memory(measures, &clause);
    if (has_too_large_groups(measures)) {
        text_add(&clause, ". It also ");
        describe_groups(measures, &clause);
    }
    diagnosis_add_cause(diagnosis, "%s %s.", launch->kernel->name, text_string(&clause));
    diagnosis_add_advice(
        diagnosis,
        "Make its local %s smaller by at least %s, or keep that data in global memory. "
        "Smaller groups alone do not help.",
        measures->argument_bytes > 0 ? "arguments or arrays" : "arrays",
        exact_size(measures->local_bytes - measures->local_limit).text);
    launch->call->is_explained = true;
}

void diagnose_launch(const struct launch *launch)
{
    struct cl_call *call = launch->call;
    cl_int status = launch->status;
    bool is_about_size =
        status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE;
    bool is_about_memory =
        status == CL_OUT_OF_RESOURCES || status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    struct measures measures;
    if (!(is_about_size || is_about_memory) || !measure(launch, &measures))
        return;
    if (has_too_much_local_memory(&measures)) {
        explain_local_memory(launch, &measures);
    } else if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) {
        diagnose_late_allocation(call, launch->queue);
    } else if (!call->is_explained && measures.violation != VIOLATION_NONE) {
        /* A repair was planned, and the driver refused that too, for another reason. */
        SCOPED_TEXT(clause);
        describe_groups(&measures, &clause);
        diagnosis_add_cause(&call->diagnosis, "%s %s.", launch->kernel->name, text_string(&clause));
    }
}

static trace_ref record_oversize(const struct launch *launch, const struct measures *measures)
{
    SCOPED_TEXT(clause);
    bool is_about_memory = has_too_much_local_memory(measures);
    (is_about_memory ? describe_local_memory : describe_groups)(measures, &clause);
    struct trace_oversize model = {
        TRACE_HEAD(TRACE_OVERSIZE, trace_oversize),
        .kernel = trace_text_of(TRACE_KERNEL, launch->kernel->name),
        .stack = origin_stack(&launch->call->base.origin),
        .excess = trace_text_of(TRACE_OVERSIZE, text_string(&clause)),
        .advice =
            trace_text(is_about_memory ? ADVICE_LESS_LOCAL_MEMORY : ADVICE_CHECK_BEFORE_LAUNCH),
    };
    bool added;
    struct trace_oversize *record =
        trace_intern(&model.head, offsetof(struct trace_oversize, count), &added);
    ADD(record->count, 1);
    if (added && model.advice) {
        char place[128];
        stack_describe(model.stack, place, sizeof place);
        log_line(TRACE_OVERSIZE_TITLE ", at %s.", launch->kernel->name, text_string(&clause),
                 place);
        log_line("  %s", trace_text_at(model.advice));
    }
    return record->head.ref;
}

static uintptr_t hash_of(const struct launch *launch)
{
    uint64_t hash = hash_mix((uintptr_t)launch->queue, local_arguments(launch->kernel));
    for (cl_uint i = 0; launch->local && i < MIN(launch->dimensions, DIMENSIONS); i++)
        hash = hash_mix(hash, launch->local[i]);
    return (uintptr_t)hash;
}

/* Uneven groups are no excess: OpenCL 2.0 allows them, and so do some older drivers. */
trace_ref diagnose_accepted_launch(const struct launch *launch)
{
    struct kernel *kernel = launch->kernel;
    uintptr_t hash = hash_of(launch);
    _Atomic uintptr_t *known = &kernel->legal_launches[hash % COUNT_OF(kernel->legal_launches)];
    if (*known == hash)
        return 0;
    struct measures measures;
    if (measure(launch, &measures) &&
        (has_too_large_groups(&measures) || has_too_much_local_memory(&measures)))
        return record_oversize(launch, &measures);
    *known = hash;
    return 0;
}
