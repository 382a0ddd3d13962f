#include "shimreport/doctor/opencl_probes.h"

#include "base/base.h"
#include "shimreport/drivers/opencl.h"

#include <dlfcn.h>

EMBED_TEXT(probe_source, "kernels/probes.cl");

enum {
    GROUPS = 2,
};

void probe_library(const void *name)
{
    if (!dlopen(name, RTLD_NOW | RTLD_LOCAL))
        probe_send("unloadable", "%s", dlerror());
}

static cl_program build(cl_context context, const char *source)
{
    cl_program program =
        context ? CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL) : NULL;
    return program && CL(clBuildProgram)(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS ? program
                                                                                         : NULL;
}

/* `kernel` is the name of a floating-point type. */
void probe_extensions(const void *task)
{
    const struct probe *probe = task;
    cl_device_id device = opencl_device(probe->device);
    bool is_half = strcmp(probe->kernel, "half") == 0;
    cl_device_fp_config abilities = 0;
    cl_int status =
        CL(clGetDeviceInfo)(device, is_half ? CL_DEVICE_HALF_FP_CONFIG : CL_DEVICE_DOUBLE_FP_CONFIG,
                            sizeof abilities, &abilities, NULL);
    g_autofree char *source =
        g_strdup_printf("#pragma OPENCL EXTENSION cl_khr_fp%d : enable\n__kernel void "
                        "square(__global %s *p) { *p = *p * *p; }",
                        is_half ? 16 : 64, probe->kernel);
    if (status != CL_SUCCESS || abilities == 0)
        probe_send("trouble", "its query gives %s (%d)", status ? "an error" : "nothing", status);
    else if (!build(CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL), source))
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

static bool works_at(const struct bench *bench, size_t size)
{
    size_t global = GROUPS * size;
    size_t bytes = global * sizeof(cl_uint);
    g_autofree cl_uint *values = g_malloc0(bytes);
    probe_send("trying", "%zu", size);
    cl_mem buffer = CL(clCreateBuffer)(bench->context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    CL(clSetKernelArg)(bench->kernel, 0, sizeof(cl_mem), &buffer);
    CL(clSetKernelArg)(bench->kernel, 1, size * sizeof(cl_uint), NULL);
    cl_int status = CL(clEnqueueNDRangeKernel)(bench->queue, bench->kernel, 1, NULL, &global, &size,
                                               0, NULL, NULL);
    bool works = status == CL_SUCCESS &&
                 CL(clEnqueueReadBuffer)(bench->queue, buffer, CL_TRUE, 0, bytes, values, 0, NULL,
                                         NULL) == CL_SUCCESS &&
                 is_exchanged(values, size);
    CL(clReleaseMemObject)(buffer);
    if (status != CL_SUCCESS)
        probe_send("rejection", "%d", status);
    else
        probe_send(works ? "works" : "wrong", "%zu", size);
    return works;
}

void probe_group_sizes(const void *task)
{
    const struct probe *probe = task;
    cl_device_id device = opencl_device(probe->device);
    struct bench bench = {.context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL)};
    cl_program program = build(bench.context, probe_source);
    if (!program)
        return;
    bench.queue = CL(clCreateCommandQueue)(bench.context, device, 0, NULL);
    bench.kernel = CL(clCreateKernel)(program, probe->kernel, NULL);
    size_t reported = 0;
    CL(clGetKernelWorkGroupInfo)
    (bench.kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof reported, &reported, NULL);
    probe_send("reported", "%zu", reported);
    /* A search, which first tries the sizes that an honest driver would make the last. */
    const size_t guesses[] = {MIN(reported, probe->most), reported + 1};
    size_t good = 0;
    size_t bad = probe->most + 1;
    for (size_t round = 0; good + 1 < bad; round++) {
        bool has_guess = round < COUNT_OF(guesses) && guesses[round] > good && guesses[round] < bad;
        size_t size = has_guess ? guesses[round] : good + (bad - good) / 2;
        *(works_at(&bench, size) ? &good : &bad) = size;
    }
}
