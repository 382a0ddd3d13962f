/*
 * Asks a device for more than it has. Usage: limits SCENARIO [NUMBER]. It prints the codes that it
 * gets, or "right" or "wrong" for what a kernel computed. Builds use $SOURCE and $OPTIONS.
 */
#include "apps/support.h"

#include <pthread.h>

enum {
    ITEMS = 4096,
    MIB = 1 << 20,
};

static const char kernels[] =
    "kernel void fill(global uint *o) { o[get_global_id(0)] = get_global_id(0); }\n"
    "kernel void quick(global uint *o) { o[0] = 0; }\n"
    "kernel void tiles(global uint *o, local uint *more) {\n"
    "    local uint tile[4096];\n"
    "    size_t i = get_local_id(0);\n"
    "    tile[i] = more[i] = get_global_id(0);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    o[tile[i ^ 1]] = more[i ^ 1];\n"
    "}\n";

static cl_int status;

static void report(cl_mem made)
{
    printf("%d\n", status);
    if (made)
        clReleaseMemObject(made);
}

DEFINE(buffer)
{
    report(clCreateBuffer(gpu.context, 0, (size_t)number, NULL, &status)); /* at: buffer */
}

/* Holds `number` MiB in two buffers, and asks for 100 more. */
DEFINE(crowd)
{
    cl_mem held[] = {NEW_BUFFER(gpu, (size_t)number * MIB / 2),
                     NEW_BUFFER(gpu, (size_t)number * MIB / 2)};
    report(clCreateBuffer(gpu.context, 0, (size_t)100 * MIB, NULL, &status)); /* at: crowd */
    clReleaseMemObject(held[0]);
    clReleaseMemObject(held[1]);
}

DEFINE(image)
{
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, (size_t)number, .image_height = 2048};
    report(clCreateImage(gpu.context, 0, &format, &shape, NULL, &status)); /* at: image */
}

DEFINE(old_image)
{
    cl_image_format format = {CL_R, CL_UNORM_INT8};
    size_t rows = (size_t)number;
    report(clCreateImage2D(gpu.context, 0, &format, 8, rows, 0, NULL, &status)); /* at: old_image */
}

DEFINE(part)
{
    cl_mem whole = NEW_BUFFER(gpu, 4096);
    cl_buffer_region region = {(size_t)number, 64};
    cl_buffer_create_type type = CL_BUFFER_CREATE_TYPE_REGION;
    report(clCreateSubBuffer(whole, 0, type, &region, &status)); /* at: part */
    clReleaseMemObject(whole);
}

static void share(struct gpu gpu, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    void *address = clSVMAlloc(gpu.context, flags, size, alignment); /* at: svm */
    puts(address ? "made" : "refused");
    clSVMFree(gpu.context, address);
}

DEFINE(svm_flags)
{
    share(gpu, (cl_svm_mem_flags)number, 64, 0);
}

DEFINE(svm_size)
{
    share(gpu, CL_MEM_READ_WRITE, (size_t)number, 0);
}

DEFINE(svm_alignment)
{
    share(gpu, CL_MEM_READ_WRITE, 64, (cl_uint)number);
}

static void allocate_usm(struct gpu gpu, size_t size, cl_uint alignment)
{
    __typeof__(&clDeviceMemAllocINTEL) allocate =
        clGetExtensionFunctionAddressForPlatform(gpu.platform, "clDeviceMemAllocINTEL");
    allocate(gpu.context, gpu.device, NULL, size, alignment, &status); /* at: usm */
    report(NULL);
}

DEFINE(usm_size)
{
    allocate_usm(gpu, (size_t)number, 0);
}

DEFINE(usm_alignment)
{
    allocate_usm(gpu, 64, (cl_uint)number);
}

DEFINE(queue)
{
    cl_command_queue_properties flags = (cl_command_queue_properties)number;
    cl_command_queue made =
        clCreateCommandQueue(gpu.context, gpu.device, flags, &status); /* at: queue */
    report(NULL);
    if (made)
        clReleaseCommandQueue(made);
}

DEFINE(queries)
{
    char answer[8];
    clGetDeviceInfo(gpu.device, CL_DEVICE_HALF_FP_CONFIG, sizeof answer, answer, NULL);
    clGetDeviceInfo(gpu.device, CL_DEVICE_SVM_CAPABILITIES, sizeof answer, answer, NULL);
    clGetDeviceInfo(gpu.device, 0x7777, sizeof answer, answer, NULL);
    clGetPlatformInfo(gpu.platform, CL_PLATFORM_NAME, sizeof answer, answer, NULL);
    clGetContextInfo(gpu.context, CL_CONTEXT_NUM_DEVICES, 1, answer, NULL);
    clGetCommandQueueInfo(gpu.queue, CL_QUEUE_CONTEXT, 2, answer, NULL);
}

DEFINE(build)
{
    const char *source = getenv("SOURCE") ? getenv("SOURCE") : kernels;
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    status = clBuildProgram(program, 0, NULL, getenv("OPTIONS"), NULL, NULL); /* at: build */
    report(NULL);
    clReleaseProgram(program);
}

struct job {
    cl_command_queue queue;
    cl_mem out;
    cl_kernel fill, quick, tiles;
};

static struct job job_open(struct gpu gpu)
{
    static cl_uint zeros[ITEMS];
    cl_program program = gpu_build(gpu, kernels);
    struct job job = {gpu.queue,
                      clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL),
                      clCreateKernel(program, "fill", NULL), clCreateKernel(program, "quick", NULL),
                      clCreateKernel(program, "tiles", NULL)};
    clReleaseProgram(program);
    clSetKernelArg(job.fill, 0, sizeof(cl_mem), &job.out);
    clSetKernelArg(job.quick, 0, sizeof(cl_mem), &job.out);
    clSetKernelArg(job.tiles, 0, sizeof(cl_mem), &job.out);
    return job;
}

/* Like many programs, it checks no code. */
static void job_close(struct job job)
{
    static cl_uint out[ITEMS];
    clFinish(job.queue); /* at: finish */
    clEnqueueReadBuffer(job.queue, job.out, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL);
    cl_uint right = 0;
    while (right < ITEMS && out[right] == right)
        right++;
    puts(right == ITEMS ? "right" : "wrong");
    clReleaseKernel(job.fill);
    clReleaseKernel(job.quick);
    clReleaseKernel(job.tiles);
    clReleaseMemObject(job.out);
}

#define LAUNCH(kernel, first, items, group, event)                                       \
    clEnqueueNDRangeKernel(job.queue, job.kernel, 1, &(size_t){first}, &(size_t){items}, \
                           &(size_t){group}, 0, NULL, event)

DEFINE(local)
{
    struct job job = job_open(gpu);
    clSetKernelArg(job.tiles, 1, (size_t)number, NULL);
    LAUNCH(tiles, 0, ITEMS, 64, NULL); /* at: local */
    job_close(job);
}

/* A kernel that a wait has seen finish, and then `number` launches that share the work. */
DEFINE(pieces)
{
    struct job job = job_open(gpu);
    LAUNCH(quick, 0, 1, 1, NULL);
    clFinish(job.queue);
    for (size_t first = 0; first < ITEMS; first += ITEMS / (size_t)number)
        LAUNCH(fill, first, ITEMS / (size_t)number, 64, NULL); /* at: pieces */
    job_close(job);
}

DEFINE(among_others)
{
    struct job job = job_open(gpu);
    LAUNCH(quick, 0, 1, 1, NULL);
    LAUNCH(fill, 0, ITEMS, 64, NULL); /* at: among_others */
    for (long i = 0; i < number; i++)
        LAUNCH(quick, 0, 1, 1, NULL); /* at: others */
    job_close(job);
}

struct errand {
    struct job job;
    bool is_long;
    cl_event *event;
};

static void *run_errand(void *context)
{
    const struct errand *errand = context;
    struct job job = errand->job;
    if (errand->is_long)
        LAUNCH(fill, 0, ITEMS, 64, NULL); /* at: errand */
    else
        LAUNCH(quick, 0, 1, 1, errand->event);
    return NULL;
}

static void on_new_thread(struct errand errand)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run_errand, &errand) == 0);
    pthread_join(thread, NULL);
}

/* Four threads launch on one queue, and the main one waits for the second launch. */
DEFINE(threads)
{
    struct job job = job_open(gpu);
    cl_event done;
    on_new_thread((struct errand){job, false, NULL});
    on_new_thread((struct errand){job, false, &done});
    CHECK(clWaitForEvents(1, &done));
    clReleaseEvent(done);
    on_new_thread((struct errand){job, true, NULL});
    LAUNCH(quick, 0, 1, 1, NULL); /* at: after_errands */
    job_close(job);
}

/* The program waits for the launch's event, or asks for its status, or only releases it. */
DEFINE(event)
{
    struct job job = job_open(gpu);
    cl_event done;
    LAUNCH(quick, 0, 1, 1, NULL);
    LAUNCH(fill, 0, ITEMS, 64, &done); /* at: event */
    if (number == 1)
        clWaitForEvents(1, &done);
    if (number == 2)
        clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    clReleaseEvent(done);
    job_close(job);
}

/* For the null driver, which takes groups that do not divide the global size. */
DEFINE(uneven)
{
    struct job job = job_open(gpu);
    CHECK(LAUNCH(fill, 0, 1000, 64, NULL));
    job_close(job);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(buffer),        SCENARIO(crowd),        SCENARIO(image),
        SCENARIO(old_image),     SCENARIO(part),         SCENARIO(queue),
        SCENARIO(queries),       SCENARIO(build),        SCENARIO(local),
        SCENARIO(pieces),        SCENARIO(among_others), SCENARIO(event),
        SCENARIO(uneven),        SCENARIO(svm_flags),    SCENARIO(svm_size),
        SCENARIO(svm_alignment), SCENARIO(usm_size),     SCENARIO(usm_alignment),
        SCENARIO(threads),
    };
    const struct scenario *scenario = find_scenario(scenarios, COUNT_OF(scenarios), arguments[1]);
    struct gpu gpu = gpu_open();
    scenario->run(gpu, count > 2 ? strtol(arguments[2], NULL, 10) : 0);
    clReleaseCommandQueue(gpu.queue);
    clReleaseContext(gpu.context);
    return 0;
}
