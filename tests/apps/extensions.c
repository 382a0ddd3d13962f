/*
 * Uses extensions, looked up or (with -DLINKED) linked to the vendor's library.
 * Usage: extensions SCENARIO [leak]
 */
#include "apps/support.h"

#ifdef LINKED
#define EXTENSION(name) name
#else
#define EXTENSION(name) \
    ((__typeof__(&name))clGetExtensionFunctionAddressForPlatform(gpu.platform, #name))
#endif

enum {
    ROUNDS = 5
};

static struct gpu gpu;
static bool leaks;
static char frame[4096];
static const char *source = "kernel void count(global int *o) { o[get_global_id(0)] += 1; }";

static void import(void)
{
    /* The driver then gives each import the address of a buffer that was released. */
    CHECK(clReleaseMemObject(clCreateBuffer(gpu.context, 0, 64, NULL, NULL)));
    for (int i = 0; i < ROUNDS; i++) {
        cl_mem memory =
            EXTENSION(clImportMemoryARM)(gpu.context, 0, NULL, frame, sizeof frame, NULL);
        if (!leaks)
            CHECK(clReleaseMemObject(memory));
    }
}

static void qualcomm(void)
{
    cl_mem_ion_host_ptr ion = {{CL_MEM_ION_HOST_PTR_QCOM, 0}, .ion_hostptr = frame};
    cl_mem_flags flags = CL_MEM_USE_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM;
    cl_mem imported = clCreateBuffer(gpu.context, flags, sizeof frame, &ion, NULL);
    cl_mem view = EXTENSION(clCreateBufferFromImageQCOM)(imported, 0, NULL);
    if (!leaks) {
        CHECK(clReleaseMemObject(view));
        CHECK(clReleaseMemObject(imported));
    }
}

static void semaphores(void)
{
    cl_semaphore_khr one = EXTENSION(clCreateSemaphoreWithPropertiesKHR)(gpu.context, NULL, NULL);
    cl_event event;
    CHECK(EXTENSION(clRetainSemaphoreKHR)(one));
    CHECK(EXTENSION(clEnqueueSignalSemaphoresKHR)(gpu.queue, 1, &one, NULL, 0, NULL, &event));
    CHECK(EXTENSION(clReleaseSemaphoreKHR)(one));
    if (!leaks) {
        CHECK(clReleaseEvent(event));
        CHECK(EXTENSION(clReleaseSemaphoreKHR)(one));
    }
}

static void usm(void)
{
    void *host = EXTENSION(clHostMemAllocINTEL)(gpu.context, NULL, 128, 0, NULL);
    void *own = EXTENSION(clDeviceMemAllocINTEL)(gpu.context, gpu.device, NULL, 256, 0, NULL);
    void *shared = EXTENSION(clSharedMemAllocINTEL)(gpu.context, gpu.device, NULL, 512, 0, NULL);
    cl_event event;
    CHECK(EXTENSION(clEnqueueMemcpyINTEL)(gpu.queue, CL_TRUE, own, host, 128, 0, NULL, &event));
    if (!leaks) {
        CHECK(clReleaseEvent(event));
        CHECK(EXTENSION(clMemFreeINTEL)(gpu.context, host));
        CHECK(EXTENSION(clMemFreeINTEL)(gpu.context, own));
        CHECK(EXTENSION(clMemBlockingFreeINTEL)(gpu.context, shared));
    }
}

static void command_buffer(void)
{
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "count", NULL);
    cl_mem data = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof frame, frame, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
    cl_command_buffer_khr commands = EXTENSION(clCreateCommandBufferKHR)(1, &gpu.queue, NULL, NULL);
    size_t offset = 0;
    size_t size = 8;
    cl_sync_point_khr point;
    for (int i = 0; i < 2; i++)
        CHECK(EXTENSION(clCommandNDRangeKernelKHR)(commands, NULL, NULL, kernel, 1, &offset, &size,
                                                   &size, 0, NULL, &point, NULL));
    CHECK(EXTENSION(clFinalizeCommandBufferKHR)(commands));
    for (int i = 0; i < ROUNDS; i++) {
        cl_event event;
        CHECK(EXTENSION(clEnqueueCommandBufferKHR)(0, NULL, commands, 0, NULL, &event));
        CHECK(clFinish(gpu.queue));
        if (!leaks)
            CHECK(clReleaseEvent(event));
    }
    int count = 0;
    CHECK(clEnqueueReadBuffer(gpu.queue, data, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));
    printf("%d\n", count);
    if (!leaks)
        CHECK(EXTENSION(clReleaseCommandBufferKHR)(commands));
    CHECK(clReleaseMemObject(data));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
}

static void on_linked(cl_program program, void *releases)
{
    CHECK(clRetainProgram(program));
    CHECK(clReleaseProgram(program));
    if (releases)
        CHECK(clReleaseProgram(program));
}

static void link_programs(void)
{
    cl_program part = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clCompileProgram(part, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
    for (int i = 0; i < ROUNDS; i++) {
        void *releases = i % 2 && !leaks ? frame : NULL;
        cl_program whole =
            clLinkProgram(gpu.context, 0, NULL, "", 1, &part, on_linked, releases, NULL);
        if (!releases && !leaks)
            CHECK(clReleaseProgram(whole));
    }
    CHECK(clReleaseProgram(part));
}

static void default_queue(void)
{
    const cl_queue_properties asked[] = {CL_QUEUE_PROPERTIES,
                                         CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
    cl_command_queue first =
        clCreateCommandQueueWithProperties(gpu.context, gpu.device, asked, NULL);
    REQUIRE(clCreateCommandQueueWithProperties(gpu.context, gpu.device, asked, NULL) == first);
    CHECK(clReleaseCommandQueue(first));
    if (!leaks)
        CHECK(clReleaseCommandQueue(first));
}

static void unlisted(void)
{
    for (int i = 0; i < ROUNDS; i++)
        printf("%d ", EXTENSION(clTerminateContextKHR)(gpu.context)); /* at: unlisted */
}

/* Its last arguments are on the stack. */
static void unlisted_query(void)
{
    size_t zero[3] = {0};
    printf("%d\n", EXTENSION(clGetDeviceImageInfoQCOM)(gpu.device, 1, 2, NULL, 3, leaks ? 0 : 4,
                                                       zero, zero + 1));
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"import", import},
        {"qualcomm", qualcomm},
        {"semaphores", semaphores},
        {"usm", usm},
        {"command-buffer", command_buffer},
        {"link", link_programs},
        {"default-queue", default_queue},
        {"unlisted", unlisted},
        {"query", unlisted_query},
    };
    REQUIRE(count >= 2);
    leaks = count > 2;
    gpu = gpu_open();
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        if (strcmp(scenarios[i].name, arguments[1]) == 0)
            scenarios[i].run();
    }
    gpu_close(gpu);
    return 0;
}
