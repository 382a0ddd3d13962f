/* The probes that use OpenCL as a program would. */
#include "common/opencl.h"
#include "base/text.h"
#include "probe/probes.h"

EMBED_TEXT(probe_source, "kernels/probes.cl");

enum {
    GROUPS = 2,
};

/* Sends "gpu" if a program that opens this library gets one. */
void probe_gpu(char **words)
{
    opencl_prefer(words[0]);
    cl_device_id device;
    for (unsigned number = 0; (device = opencl_device(number)); number++) {
        cl_device_type type = 0;
        CL(clGetDeviceInfo)(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (!(type & CL_DEVICE_TYPE_CPU))
            probe_send("gpu", "1");
    }
}

/* On failure it sends the start of the compiler's "log". */
static cl_program build(cl_context context, cl_device_id device, const char *source)
{
    cl_program program =
        context ? CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL) : NULL;
    if (!program || CL(clBuildProgram)(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS)
        return program;
    static char log[65536];
    CL(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, sizeof log - 1, log, NULL);
    probe_send("log", "%.300s", log);
    return NULL;
}

void probe_extension(char **words)
{
    cl_device_id device = opencl_device(number_in(words[0]));
    bool is_half = strcmp(words[1], "half") == 0;
    cl_device_fp_config abilities = 0;
    cl_int status =
        CL(clGetDeviceInfo)(device, is_half ? CL_DEVICE_HALF_FP_CONFIG : CL_DEVICE_DOUBLE_FP_CONFIG,
                            sizeof abilities, &abilities, NULL);
    SCOPED_TEXT(source);
    text_printf(&source,
                "#pragma OPENCL EXTENSION cl_khr_fp%d : enable\n"
                "__kernel void square(__global %s *p) { *p = *p * *p; }",
                is_half ? 16 : 64, words[1]);
    if (status != CL_SUCCESS || abilities == 0)
        probe_send("trouble", "its query gives %s (%d)", status ? "an error" : "nothing", status);
    else if (!build(CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL), device,
                    text_string(&source)))
        probe_send("trouble", "a kernel that uses it does not build");
}

struct bench {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
};

static bool is_exchanged(const cl_uint *values, size_t size)
{
    for (size_t i = 0; i < GROUPS * size; i++) {
        if (values[i] != i / size * size + size - 1 - i % size)
            return false;
    }
    return true;
}

/* From the worst to the best. */
enum outcome {
    REFUSED,
    WRONG,
    RIGHT,
};

static bool has_failed(cl_event event)
{
    cl_int state = CL_COMPLETE;
    CL(clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state < 0;
}

static enum outcome launch(const struct bench *bench, size_t size)
{
    size_t global = GROUPS * size;
    size_t bytes = global * sizeof(cl_uint);
    cl_uint *values = calloc(1, bytes);
    if (!values)
        abort();
    probe_send("trying", "%zu", size);
    cl_mem buffer = CL(clCreateBuffer)(bench->context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    CL(clSetKernelArg)(bench->kernel, 0, sizeof(cl_mem), &buffer);
    CL(clSetKernelArg)(bench->kernel, 1, size * sizeof(cl_uint), NULL);
    cl_event event = NULL;
    cl_int status = CL(clEnqueueNDRangeKernel)(bench->queue, bench->kernel, 1, NULL, &global, &size,
                                               0, NULL, &event);
    bool works = status == CL_SUCCESS &&
                 CL(clEnqueueReadBuffer)(bench->queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL,
                                         NULL) == CL_SUCCESS &&
                 is_exchanged(values, size);
    CL(clReleaseMemObject)(buffer);
    free(values);
    if (status != CL_SUCCESS) {
        probe_send("rejection", "%d", status);
        return REFUSED;
    }
    probe_send(works ? "works" : "wrong", "%zu", size);
    if (!works && event && has_failed(event))
        probe_send("late", "1");
    return works ? RIGHT : WRONG;
}

/* A search, which first tries the sizes that an honest driver would make the last. */
static size_t largest_group(const struct bench *bench, size_t reported, size_t most,
                            enum outcome wanted)
{
    const size_t guesses[] = {MIN(reported, most), reported + 1};
    size_t good = 0;
    size_t bad = most + 1;
    for (size_t round = 0; good + 1 < bad; round++) {
        bool has_guess = round < COUNT_OF(guesses) && guesses[round] > good && guesses[round] < bad;
        size_t size = has_guess ? guesses[round] : good + (bad - good) / 2;
        *(launch(bench, size) >= wanted ? &good : &bad) = size;
    }
    return good;
}

void probe_group_sizes(char **words)
{
    cl_device_id device = opencl_device(number_in(words[0]));
    size_t most = number_in(words[2]);
    struct bench bench = {.context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL)};
    cl_program program = build(bench.context, device, probe_source);
    if (!program)
        return;
    bench.queue = CL(clCreateCommandQueue)(bench.context, device, 0, NULL);
    bench.kernel = CL(clCreateKernel)(program, words[1], NULL);
    size_t reported = 0;
    CL(clGetKernelWorkGroupInfo)
    (bench.kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof reported, &reported, NULL);
    probe_send("reported", "%zu", reported);
    if (largest_group(&bench, reported, most, RIGHT) == 0)
        probe_send("accepted", "%zu", largest_group(&bench, reported, most, WRONG));
}
