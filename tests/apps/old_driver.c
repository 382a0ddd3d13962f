/*
 * old_driver ROUNDS
 *
 * A program for OpenCL 1.0. On every platform in turn it makes a buffer, launches a kernel with it
 * and releases it. It prints how many bytes its heap has grown by since the tenth round.
 */
#include "apps/support.h"

#include <malloc.h>

struct work {
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
};

static struct work prepare(cl_platform_id platform)
{
    struct gpu gpu = {.platform = platform};
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &gpu.device, NULL));
    gpu.context = clCreateContext(NULL, 1, &gpu.device, NULL, NULL, NULL);
    cl_program program = gpu_build(gpu, "kernel void k(global int *o) { *o = 1; }");
    return (struct work){gpu.context, clCreateCommandQueue(gpu.context, gpu.device, 0, NULL),
                         clCreateKernel(program, "k", NULL)};
}

static void run(struct work work)
{
    const size_t one = 1;
    cl_mem buffer = NEW_BUFFER(work, 64);
    CHECK(clSetKernelArg(work.kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clEnqueueNDRangeKernel(work.queue, work.kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    CHECK(clFinish(work.queue));
    CHECK(clReleaseMemObject(buffer));
}

int main(int count, char **arguments)
{
    cl_platform_id platforms[2];
    struct work works[COUNT_OF(platforms)];
    cl_uint found;
    CHECK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &found));
    REQUIRE(count == 2 && found <= COUNT_OF(platforms));
    for (size_t i = 0; i < found; i++)
        works[i] = prepare(platforms[i]);
    size_t warm = 0;
    for (long round = 0; round < strtol(arguments[1], NULL, 10); round++) {
        warm = round == 10 ? mallinfo2().uordblks : warm;
        for (size_t i = 0; i < found; i++)
            run(works[i]);
    }
    printf("%zd\n", (ssize_t)(mallinfo2().uordblks - warm));
    return 0;
}
