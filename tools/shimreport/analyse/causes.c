#include "shimreport/analyse/causes.h"

#include "base/base.h"
#include "formats/cuda_types.h"
#include "shimreport/analyse/explain.h"
#include "shimreport/verdict.h"

enum {
    MISALIGNED_ADDRESS = 716,
    WRONG_ADDRESS_SPACE = 717,
};

/* After a call whose name starts with `cause` has failed, what it should have made is missing. */
static const struct {
    const char *cause;
    const char *result;
} results[] = {
    {"clGetPlatformIDs", "CL_INVALID_PLATFORM"},
    {"clGetDeviceIDs", "CL_INVALID_DEVICE"},
    {"clCreateContext", "CL_INVALID_CONTEXT"},
    {"clCreateCommandQueue", "CL_INVALID_COMMAND_QUEUE"},
    {"clCreateBuffer", "CL_INVALID_MEM_OBJECT"},
    {"clCreateSubBuffer", "CL_INVALID_MEM_OBJECT"},
    {"clCreateImage", "CL_INVALID_MEM_OBJECT"},
    {"clCreateImage", "CL_INVALID_ARG_VALUE"},
    {"clCreateSampler", "CL_INVALID_SAMPLER"},
    {"clCreateProgram", "CL_INVALID_PROGRAM"},
    {"clLinkProgram", "CL_INVALID_PROGRAM"},
    {"clLinkProgram", "CL_INVALID_PROGRAM_EXECUTABLE"},
    {"clBuildProgram", "CL_INVALID_PROGRAM_EXECUTABLE"},
    {"clBuildProgram", "CL_INVALID_KERNEL_NAME"}, /* Oclgrind's code for the same */
    {"clCreateKernel", "CL_INVALID_KERNEL"},
    {"clSetKernelArg", "CL_INVALID_KERNEL_ARGS"},
    {"clEnqueue", "CL_INVALID_EVENT"},
    {"clEnqueue", "CL_INVALID_EVENT_WAIT_LIST"},
};

static bool was_retried(const struct error *error)
{
    return error->retried >= error->count;
}

/* A program often makes all its buffers before it checks any, and so a success is no retry. */
static bool went_on(const struct process *process)
{
    return process->launches > 0 || process->state == PROCESS_RUNNING ||
           process_ended_well(process);
}

/*
 * One that was made good is not blamed, and nor is a reading of its error. What looked like a
 * substitute may have been the program's next allocation, through the same helper.
 */
static bool may_have_left_null(const struct error *error)
{
    return error_gpu_code(error) == GPU_OUT_OF_MEMORY && !error->follows &&
           (!was_retried(error) || error->has_substitute);
}

/* A kernel that is given a null pointer crashes, and a call is refused. */
static bool may_have_met_null(const struct error *error)
{
    int code = error_gpu_code(error);
    if (code == GPU_INVALID_VALUE)
        return strstr(error->call, "Memcpy") || strstr(error->call, "Memset") ||
               strstr(error->call, "Free");
    return code == GPU_ILLEGAL_ADDRESS || code == MISALIGNED_ADDRESS ||
           code == WRONG_ADDRESS_SPACE || code == GPU_LAUNCH_FAILED;
}

static bool is_result(const struct error *later, const struct error *earlier)
{
    if (error_follows_from(later, earlier))
        return true;
    if (may_have_left_null(earlier) && may_have_met_null(later))
        return later->process == earlier->process && later->api == earlier->api;
    for (size_t i = 0; later->process == earlier->process && i < COUNT_OF(results); i++) {
        if (g_strcmp0(later->name, results[i].result) == 0 &&
            starts_with(earlier->call, results[i].cause))
            return true;
    }
    return false;
}

/* The first that fits, but one that was not retried before one that was. */
static const struct error *cause_among(const GPtrArray *earlier, const struct error *error)
{
    const struct error *best = NULL;
    FOR_EACH (const struct error, candidate, earlier) {
        if ((!best || (was_retried(best) && !was_retried(candidate))) &&
            is_result(error, candidate))
            best = candidate;
    }
    return best && best->follows ? best->follows : best;
}

/* Of those that are alike only the first is a candidate, so that thousands of sites stay quick. */
static void add_candidate(GPtrArray *earlier, struct error *error)
{
    FOR_EACH (const struct error, other, earlier) {
        if (other->code == error->code && other->call == error->call &&
            other->process == error->process && was_retried(other) == was_retried(error) &&
            other->has_substitute == error->has_substitute)
            return;
    }
    g_ptr_array_add(earlier, error);
}

void causes_trace(struct report *report)
{
    GPtrArray *earlier = pool_list(report->pool);
    FOR_EACH (struct error, error, report->errors) {
        if (!error->follows)
            error->follows = cause_among(earlier, error);
        error->is_recovered = !error->follows && was_retried(error) && went_on(error->process);
        /* Reading the last error is how a program finds out, and is no harm done. */
        if (error->follows && !strstr(error->call, "LastError"))
            ((struct error *)error->follows)->is_recovered = false;
        add_candidate(earlier, error);
    }
}
