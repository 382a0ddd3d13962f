/* Programs that give up, crash, hang, probe or ignore a failure. */
#include "apps/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char source[] = "kernel void k(global int *a) { a[get_global_id(0)] = 1; }";
static const size_t too_large = (size_t)1 << 30;

static cl_kernel new_kernel(struct gpu gpu)
{
    cl_program program = gpu_build(gpu, source);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    CHECK(clReleaseProgram(program));
    return kernel;
}

static cl_int launch(struct gpu gpu, cl_kernel kernel, size_t group)
{
    return clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL);
}

/* `number` is the size of the group, if it is given. */
DEFINE(works)
{
    cl_kernel kernel = new_kernel(gpu);
    cl_mem buffer = NEW_BUFFER(gpu, 4096);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(launch(gpu, kernel, number ? (size_t)number : 1));
    CHECK(clFinish(gpu.queue));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
}

DEFINE(only_builds)
{
    CHECK(clReleaseKernel(new_kernel(gpu)));
}

/* As a library does: it needs groups of `number`, and tells only its caller if it has none. */
DEFINE(asks_the_device)
{
    size_t limit;
    CHECK(clGetDeviceInfo(gpu.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof limit, &limit, NULL));
    if (limit >= (size_t)number)
        works(gpu, 0);
}

DEFINE(asks_the_kernel)
{
    size_t limit;
    cl_kernel kernel = new_kernel(gpu);
    CHECK(clGetKernelWorkGroupInfo(kernel, gpu.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                   &limit, NULL));
    if (limit < (size_t)number)
        exit(1);
}

DEFINE(stops_at_a_query)
{
    CHECK(clGetDeviceInfo(gpu.device, 0, 0, NULL, NULL));
}

static NOT_INLINED void ask_into(struct gpu gpu, void *answer)
{
    CHECK(clGetDeviceInfo(gpu.device, CL_DEVICE_NAME, 64, answer, NULL)); /* at: query */
}

/* After `number` sound calls from the same place. */
DEFINE(crashes_in_a_call)
{
    char name[64];
    NEW_BUFFER(gpu, 1000); /* at: held */
    for (long i = 0; i <= number; i++)
        ask_into(gpu, i < number ? name : (void *)8); /* at: asks */
}

DEFINE(raises)
{
    works(gpu, 0);
    NEW_BUFFER(gpu, 1000); /* at: last */
    raise((int)number);
}

DEFINE(looks_up)
{
    void *old_library = dlopen("libc.so.6", RTLD_NOW);
    if (!dlsym(old_library, "clCreateCommandQueueWithProperties"))
        exit(1);
}

static void *wait_for(void *event)
{
    CHECK(clWaitForEvents(1, event)); /* at: waits */
    return NULL;
}

/* A thread waits until stdin is closed. */
DEFINE(hangs)
{
    pthread_t thread;
    cl_event event = clCreateUserEvent(gpu.context, NULL);
    REQUIRE(pthread_create(&thread, NULL, wait_for, &event) == 0);
    puts("ready");
    fflush(stdout);
    getchar();
    CHECK(clSetUserEventStatus(event, CL_COMPLETE));
    pthread_join(thread, NULL);
    CHECK(clReleaseEvent(event));
}

DEFINE(exits)
{
    works(gpu, 0);
    gpu_close(gpu);
    exit((int)number);
}

DEFINE(skips_handlers)
{
    works(gpu, 0);
    gpu_close(gpu);
    _exit((int)number);
}

/* As Go's runtime does. */
DEFINE(leaves_by_the_kernel)
{
    works(gpu, 0);
    gpu_close(gpu);
    syscall(SYS_exit_group, 0);
}

DEFINE(executes)
{
    works(gpu, 0);
    gpu_close(gpu);
    execl("/proc/self/exe", "outcomes", "leaves_by_the_kernel", NULL);
}

/* With a `number`, it goes on until it crashes. */
DEFINE(ignores_a_failed_build)
{
    cl_program program =
        clCreateProgramWithSource(gpu.context, 1, &(const char *){source}, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL); /* at: build */
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){NULL});
    if (number)
        ask_into(gpu, (void *)8);
    exit(1);
}

/* With a `number`, it crashes at once. */
DEFINE(ignores_a_failed_buffer)
{
    cl_mem buffer = NEW_BUFFER(gpu, too_large);
    if (number)
        ask_into(gpu, (void *)8);
    cl_mem other = NEW_BUFFER(gpu, 64);
    clEnqueueCopyBuffer(gpu.queue, buffer, other, 0, 0, 64, 0, NULL, NULL);
    CHECK(clReleaseMemObject(other));
}

/* With a `number`, a real fault comes after the probes. */
DEFINE(probes)
{
    cl_program program =
        clCreateProgramWithSource(gpu.context, 1, &(const char *){source}, NULL, NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL) != CL_SUCCESS);
    CHECK(clReleaseProgram(program));
    REQUIRE(!NEW_BUFFER(gpu, too_large));
    cl_mem buffer = NEW_BUFFER(gpu, 64);
    works(gpu, 0);
    if (number)
        clEnqueueCopyBuffer(gpu.queue, buffer, buffer, 0, 0, 128, 0, NULL, NULL);
    CHECK(clReleaseMemObject(buffer));
}

/* It goes on with other kernels, but this one's work is not done on the GPU. */
DEFINE(loses_a_kernel)
{
    char long_source[2000];
    snprintf(long_source, sizeof long_source, "%1000s%s", "", source);
    cl_program program =
        clCreateProgramWithSource(gpu.context, 1, &(const char *){long_source}, NULL, NULL);
    REQUIRE(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL) != CL_SUCCESS);
    CHECK(clReleaseProgram(program));
    works(gpu, 0);
}

/* It makes both buffers, and only then looks at either. */
DEFINE(checks_late)
{
    cl_mem buffers[] = {NEW_BUFFER(gpu, too_large), NEW_BUFFER(gpu, 64)};
    if (!buffers[0] || !buffers[1])
        exit(1);
}

/* It says nothing of its failure, and leaves the rest of its work undone. */
DEFINE(gives_up_quietly)
{
    if (!NEW_BUFFER(gpu, too_large))
        exit(0);
}

DEFINE(asks_for_large_groups)
{
    cl_kernel kernel = new_kernel(gpu);
    for (size_t group = 512; group <= 2048; group *= 2)
        launch(gpu, kernel, group);
    CHECK(clReleaseKernel(kernel));
}

DEFINE(builds_and_asks)
{
    size_t limit;
    cl_kernel kernel = new_kernel(gpu);
    CHECK(clGetKernelWorkGroupInfo(kernel, gpu.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                   &limit, NULL));
    CHECK(clReleaseKernel(kernel));
}

DEFINE(fills_the_device)
{
    cl_kernel kernel = new_kernel(gpu);
    while (NEW_BUFFER(gpu, 65536))
        CHECK(launch(gpu, kernel, 1));
    exit(1);
}

/* Takes a GPU, or else any device. With neither, it carries on regardless. */
static int choose_a_device(void)
{
    struct gpu gpu = {0};
    clGetPlatformIDs(1, &gpu.platform, NULL);                                   /* at: platforms */
    if (clGetDeviceIDs(gpu.platform, CL_DEVICE_TYPE_GPU, 1, &gpu.device, NULL)) /* at: devices */
        clGetDeviceIDs(gpu.platform, CL_DEVICE_TYPE_ALL, 1, &gpu.device, NULL);
    gpu.context = clCreateContext(NULL, 1, &gpu.device, NULL, NULL, NULL);
    gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    if (gpu.queue) {
        works(gpu, 0);
        gpu_close(gpu);
    }
    return 0;
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(works),
        SCENARIO(only_builds),
        SCENARIO(asks_the_device),
        SCENARIO(asks_the_kernel),
        SCENARIO(crashes_in_a_call),
        SCENARIO(raises),
        SCENARIO(stops_at_a_query),
        SCENARIO(looks_up),
        SCENARIO(hangs),
        SCENARIO(exits),
        SCENARIO(skips_handlers),
        SCENARIO(leaves_by_the_kernel),
        SCENARIO(executes),
        SCENARIO(ignores_a_failed_build),
        SCENARIO(ignores_a_failed_buffer),
        SCENARIO(probes),
        SCENARIO(loses_a_kernel),
        SCENARIO(checks_late),
        SCENARIO(gives_up_quietly),
        SCENARIO(asks_for_large_groups),
        SCENARIO(builds_and_asks),
        SCENARIO(fills_the_device),
    };
    return count > 1 ? run_scenario(scenarios, COUNT_OF(scenarios), arguments) : choose_a_device();
}
