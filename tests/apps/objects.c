/* Makes, keeps and misuses each kind of object. It is built against the ICD Loader and the null
 * driver. */
#include "apps/support.h"

#include <unistd.h>

static const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};
static const char empty_kernel[] = "__kernel void nothing(__global int *p) {}";

DEFINE(one_of_each)
{
    cl_mem buffer = NEW_BUFFER(gpu, 4096); /* at: buffer */
    cl_buffer_region half = {0, 2048};
    cl_image_desc flat = {CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    cl_image_desc view = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 64, .buffer = buffer};
    cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0};
    cl_device_id part;
    const char *text = empty_kernel;
    cl_context context = gpu.context;
    cl_command_queue queue = gpu.queue;
    const cl_buffer_create_type region = CL_BUFFER_CREATE_TYPE_REGION;

    clCreateSubBuffer(buffer, 0, region, &half, NULL);                             /* at: sub */
    clCreateImage(context, 0, &rgba, &flat, NULL, NULL);                           /* at: image */
    clCreateImage(context, 0, &rgba, &view, NULL, NULL);                           /* at: view */
    clSVMAlloc(context, CL_MEM_READ_WRITE, 1000, 0);                               /* at: svm */
    clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL); /* at: mapping */
    clCreateUserEvent(context, NULL);                                              /* at: event */
    clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, NULL);         /* at: sampler */
    clCreateCommandQueue(context, gpu.device, 0, NULL);                            /* at: queue */
    clCreateContext(NULL, 1, &gpu.device, NULL, NULL, NULL);                       /* at: context */
    CHECK(clCreateSubDevices(gpu.device, equally, 1, &part, NULL));             /* at: sub-device */
    cl_program code = clCreateProgramWithSource(context, 1, &text, NULL, NULL); /* at: program */
    CHECK(clBuildProgram(code, 0, NULL, "", NULL, NULL));
    REQUIRE(clCreateKernel(code, "nothing", NULL)); /* at: kernel */
}

DEFINE(all_released)
{
    cl_mem buffer = NEW_BUFFER(gpu, 4096);
    void *maps[2];
    cl_event event;
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        maps[i] = clEnqueueMapBuffer(gpu.queue, buffer, 1, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(gpu.queue, buffer, maps[0], 0, NULL, NULL));
    CHECK(clEnqueueUnmapMemObject(gpu.queue, buffer, maps[1], 0, NULL, &event));
    CHECK(clReleaseEvent(event));
    void *shared[] = {clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, 64, 0),
                      clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, 64, 0)};
    CHECK(clEnqueueSVMMap(gpu.queue, 1, CL_MAP_WRITE, shared[0], 64, 0, NULL, NULL));
    CHECK(clEnqueueSVMUnmap(gpu.queue, shared[0], 0, NULL, NULL));
    CHECK(clEnqueueSVMFree(gpu.queue, 1, shared, NULL, NULL, 0, NULL, NULL));
    clSVMFree(gpu.context, shared[1]);
    cl_program program = gpu_build(gpu, empty_kernel);
    cl_kernel kernel;
    CHECK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    CHECK(clReleaseProgram(program));
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL));
    CHECK(clRetainProgram(program));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseKernel(kernel));
    CHECK(clRetainDevice(gpu.device));
    CHECK(clFinish(gpu.queue));
    CHECK(clReleaseMemObject(buffer));
}

DEFINE(imports)
{
    __typeof__(&clImportMemoryARM) import =
        clGetExtensionFunctionAddressForPlatform(gpu.platform, "clImportMemoryARM");
    clCreatePipe(gpu.context, 0, 16, 100, NULL, NULL);               /* at: pipe */
    clCreateFromGLBuffer(gpu.context, 0, 1, NULL);                   /* at: gl */
    clCreateFromEGLImageKHR(gpu.context, NULL, NULL, 0, NULL, NULL); /* at: egl */
    clCreateImage2D(gpu.context, 0, &rgba, 8, 8, 0, NULL, NULL);     /* at: nested */
    REQUIRE(import(gpu.context, 0, NULL, NULL, 64, NULL));           /* at: extension */
}

NOT_INLINED static void borrow(cl_mem buffer)
{
    CHECK(clRetainMemObject(buffer));
    CHECK(clReleaseMemObject(buffer));
}

NOT_INLINED static void wrap(cl_mem buffer)
{
    CHECK(clRetainMemObject(buffer)); /* at: retain */
}

DEFINE(unmatched_retain)
{
    cl_mem buffer = NEW_BUFFER(gpu, 512); /* at: retained */
    wrap(buffer);
    borrow(buffer);
    CHECK(clReleaseMemObject(buffer));
}

DEFINE(met_through_query)
{
    cl_program program = gpu_build(gpu, empty_kernel);
    cl_kernel kernel = clCreateKernel(program, "nothing", NULL);
    CHECK(clReleaseProgram(program));
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL));
    CHECK(clRetainProgram(program)); /* at: queried */
    CHECK(clReleaseKernel(kernel));
}

DEFINE(misuse)
{
    char byte;
    cl_mem buffer = NEW_BUFFER(gpu, 64); /* at: misused */
    CHECK(clReleaseMemObject(buffer));
    clEnqueueReadBuffer(gpu.queue, buffer, 1, 0, 1, &byte, 0, NULL, NULL); /* at: use */
    REQUIRE(clReleaseMemObject(buffer) != CL_SUCCESS);                     /* at: double */
}

DEFINE(recompile)
{
    for (long i = 0; i < number; i++)
        CHECK(clReleaseProgram(gpu_build(gpu, empty_kernel)));
}

DEFINE(bad_source)
{
    const char *source = "__kernel void broken() { no_such_name = 1; }";
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    for (long i = 0; i < number; i++)
        REQUIRE(clBuildProgram(program, 0, NULL, "", NULL, NULL) != CL_SUCCESS); /* at: build */
    CHECK(clReleaseProgram(program));
}

DEFINE(events_and_a_table)
{
    char byte = 0;
    REQUIRE(NEW_BUFFER(gpu, 64 << 20)); /* at: table */
    for (long i = 0; i < number; i++) {
        cl_event done;
        cl_mem buffer = NEW_BUFFER(gpu, 1024);                                   /* at: pinned */
        clEnqueueWriteBuffer(gpu.queue, buffer, 1, 0, 1, &byte, 0, NULL, &done); /* at: pin */
        CHECK(clReleaseMemObject(buffer));
    }
}

DEFINE(parent_of_a_leak)
{
    cl_mem parent = NEW_BUFFER(gpu, 8192);
    cl_buffer_region part = {0, 128};
    clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, NULL); /* at: child */
    CHECK(clReleaseMemObject(parent));
}

DEFINE(steady_leak)
{
    for (long i = 0; i < number; i++) {
        REQUIRE(NEW_BUFFER(gpu, 1 << 20)); /* at: steady */
        usleep(5000);
    }
}

DEFINE(balanced)
{
    for (long i = 0; i < number; i++) {
        CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 1024)));
        usleep(5000);
    }
}

DEFINE(pool_then_work)
{
    for (int i = 0; i < 20; i++)
        REQUIRE(NEW_BUFFER(gpu, 100));
    balanced(gpu, number);
}

DEFINE(peak)
{
    cl_mem small = NEW_BUFFER(gpu, 1000);
    cl_mem large = NEW_BUFFER(gpu, 50000); /* at: peak */
    CHECK(clReleaseMemObject(large));
    CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 20000)));
    CHECK(clReleaseMemObject(small));
}

DEFINE(exhaust)
{
    while (NEW_BUFFER(gpu, 16 << 20)) /* at: exhaust */
        continue;
    fputs("the program goes on\n", stderr);
}

int main(__attribute__((unused)) int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(one_of_each),
        SCENARIO(all_released),
        SCENARIO(imports),
        SCENARIO(unmatched_retain),
        SCENARIO(met_through_query),
        SCENARIO(misuse),
        SCENARIO(recompile),
        SCENARIO(bad_source),
        SCENARIO(events_and_a_table),
        SCENARIO(parent_of_a_leak),
        SCENARIO(steady_leak),
        SCENARIO(balanced),
        SCENARIO(pool_then_work),
        SCENARIO(peak),
        SCENARIO(exhaust),
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
