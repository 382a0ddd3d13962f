/* Launches of every shape that a capture must hold. Each scenario checks its own results. */
#include "apps/support.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COUNT = 1024,
    BYTES = COUNT * sizeof(int),
    FITS = 64,
    TOO_LARGE = 512,
    SIDE = 4,
    DEPTH = 2,
};

static const char source[] =
    "kernel void add(global int *to, global const int *from, int amount)\n"
    "{ size_t i = get_global_id(0); to[i] = from[i] + amount; }\n"
    "kernel void place(global int *to, global const int *from, int amount)\n"
    "{ to[get_global_id(0)] = get_local_id(0) + amount; }\n"
    "kernel void mixed(global int *to, global int *none, global int *nil, local int *room,\n"
    "                  long zero, int8 wide)\n"
    "{ room[0] = wide.s7; to[0] = room[0] + zero + !none + !nil; }\n"
    "kernel void crash(global int *to, global const int *from, int amount)\n"
    "{ ((volatile global int *)((size_t)amount))[0] = 1; }\n";

static const char image_source[] =
    "kernel void images(write_only image2d_t flat, image1d_t line, image1d_array_t lines,\n"
    "    image2d_array_t layers, image3d_t cube, image1d_buffer_t view, sampler_t how)\n"
    "{ write_imagei(flat, (int2)(1, 1), read_imagei(cube, how, (int4)(1, 1, 1, 0))); }\n";

static int numbers[COUNT]; /* 0, 1, 2... */

static cl_program from_text(struct gpu gpu, const char *text)
{
    return clCreateProgramWithSource(gpu.context, 1, &text, NULL, NULL);
}

static cl_mem counting(struct gpu gpu, cl_mem_flags flags)
{
    cl_mem made = clCreateBuffer(gpu.context, flags | CL_MEM_COPY_HOST_PTR, BYTES, numbers, NULL);
    REQUIRE(made);
    return made;
}

static cl_kernel with_arguments(cl_program program, const char *name, cl_mem to, cl_mem from)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &to));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &from));
    CHECK(clSetKernelArg(kernel, 2, sizeof(int), &(int){7}));
    return kernel;
}

/* A kernel that adds 7 to a buffer in place. */
struct job {
    cl_mem buffer;
    cl_kernel kernel;
};

static struct job job_of(struct gpu gpu, cl_program program, const char *name)
{
    cl_mem buffer = counting(gpu, 0);
    return (struct job){buffer, with_arguments(program, name, buffer, buffer)};
}

static struct job adding(struct gpu gpu)
{
    return job_of(gpu, gpu_build(gpu, source), "add");
}

static cl_int launch_after(cl_command_queue queue, cl_kernel kernel, size_t global, size_t local,
                           cl_event awaited, cl_event *event)
{
    errno = EDOM;
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, awaited != NULL,
                                  awaited ? &awaited : NULL, event);
}

static cl_int launch(struct gpu gpu, cl_kernel kernel, size_t global, size_t local)
{
    return launch_after(gpu.queue, kernel, global, local, NULL, NULL);
}

static int last_of(struct gpu gpu, cl_mem buffer)
{
    int last = 0;
    CHECK(clEnqueueReadBuffer(gpu.queue, buffer, CL_TRUE, BYTES - sizeof last, sizeof last, &last,
                              0, NULL, NULL));
    return last;
}

#define REQUIRE_ADDED(buffer, times) REQUIRE(last_of(gpu, buffer) == COUNT - 1 + 7 * (times))

/* These two check no results, and so also run on the null driver. */
DEFINE(repeats)
{
    cl_program program = gpu_build(gpu, source);
    cl_kernel add = job_of(gpu, program, "add").kernel;
    cl_kernel place = job_of(gpu, program, "place").kernel;
    for (int i = 0; i < 5; i++) {
        CHECK(launch(gpu, add, COUNT, TOO_LARGE));
        REQUIRE(errno == EDOM);
        CHECK(launch(gpu, add, COUNT / 2, TOO_LARGE));
        CHECK(launch(gpu, place, COUNT, FITS));
        REQUIRE(errno == EDOM);
    }
    CHECK(launch(gpu, adding(gpu).kernel, COUNT, TOO_LARGE)); /* the same code, built again */
    CHECK(clReleaseKernel(add));
    CHECK(clReleaseKernel(place));
    CHECK(clBuildProgram(program, 0, NULL, "-DOTHER", NULL, NULL));
    CHECK(launch(gpu, job_of(gpu, program, "add").kernel, COUNT, TOO_LARGE));
}

DEFINE(forks)
{
    cl_kernel kernel = adding(gpu).kernel;
    for (int i = 0; i < 3; i++)
        CHECK(launch(gpu, kernel, COUNT, TOO_LARGE));
    if (fork() == 0)
        exit(launch(gpu, kernel, COUNT, TOO_LARGE));
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
}

DEFINE(adds)
{
    struct job job = adding(gpu);
    CHECK(launch(gpu, job.kernel, COUNT, TOO_LARGE));
    REQUIRE_ADDED(job.buffer, 1);
}

DEFINE(repaired)
{
    struct job job = job_of(gpu, gpu_build(gpu, source), "place");
    const size_t offset = TOO_LARGE;
    cl_event event;
    CHECK(clEnqueueNDRangeKernel(gpu.queue, job.kernel, 1, &offset, &offset, &offset, 0, NULL,
                                 &event));
    cl_command_type type;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    REQUIRE(type == CL_COMMAND_NDRANGE_KERNEL);
    printf("%d\n", last_of(gpu, job.buffer));
}

DEFINE(arguments)
{
    cl_program program = from_text(gpu, source);
    /* Only with no options at all does PoCL describe the parameters. */
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "mixed", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){counting(gpu, 0)}));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), NULL));
    CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), &(cl_mem){NULL}));
    CHECK(clSetKernelArg(kernel, 3, 8, NULL));
    CHECK(clSetKernelArg(kernel, 4, sizeof(cl_long), &(cl_long){0}));
    REQUIRE(clEnqueueTask(gpu.queue, kernel, 0, NULL, NULL) == CL_INVALID_KERNEL_ARGS);
    CHECK(clSetKernelArg(kernel, 5, sizeof(cl_int8), numbers));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
}

static cl_mem part_of(cl_mem parent, size_t first, size_t count)
{
    cl_buffer_region region = {first * sizeof(int), count * sizeof(int)};
    return clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

DEFINE(aliases)
{
    cl_program program = gpu_build(gpu, source);
    cl_mem parent = counting(gpu, 0);
    cl_mem one = part_of(parent, 256, 256);
    cl_mem other = part_of(parent, 384, 256);
    CHECK(launch(gpu, with_arguments(program, "add", one, other), FITS, FITS));
    CHECK(launch(gpu, with_arguments(program, "add", parent, other), FITS, FITS));
}

DEFINE(unreadable)
{
    cl_mem hidden = counting(gpu, CL_MEM_HOST_NO_ACCESS);
    cl_mem mapped = counting(gpu, CL_MEM_ALLOC_HOST_PTR);
    int *view =
        clEnqueueMapBuffer(gpu.queue, mapped, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    CHECK(launch(gpu, with_arguments(gpu_build(gpu, source), "add", hidden, mapped), COUNT, FITS));
    REQUIRE(memcmp(view, numbers, BYTES) == 0);
    CHECK(clEnqueueUnmapMemObject(gpu.queue, mapped, view, 0, NULL, NULL));
}

DEFINE(large)
{
    size_t count = 5 * 1024 * 1024 / sizeof(int);
    int *data = calloc(count, sizeof *data);
    data[count - 1] = 35;
    cl_mem buffer =
        clCreateBuffer(gpu.context, CL_MEM_USE_HOST_PTR, count * sizeof *data, data, NULL);
    CHECK(launch(gpu, with_arguments(gpu_build(gpu, source), "add", buffer, buffer), count, FITS));
}

DEFINE(images)
{
    const size_t row = SIDE * sizeof(cl_int4);
    const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc shapes[] = {
        {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE, .image_row_pitch = 2 * row},
        {CL_MEM_OBJECT_IMAGE1D, .image_width = SIDE},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, SIDE, .image_array_size = DEPTH},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, SIDE, SIDE, .image_array_size = DEPTH},
        {CL_MEM_OBJECT_IMAGE3D, SIDE, SIDE, .image_depth = DEPTH},
        {CL_MEM_OBJECT_IMAGE1D_BUFFER, SIDE, .buffer = counting(gpu, 0)},
    };
    cl_kernel kernel = clCreateKernel(gpu_build(gpu, image_source), "images", NULL);
    for (cl_uint i = 0; i < COUNT_OF(shapes); i++) {
        void *data = shapes[i].buffer ? NULL : memcpy(malloc(BYTES), numbers, BYTES);
        cl_mem image = clCreateImage(gpu.context, data ? CL_MEM_USE_HOST_PTR : 0, &format,
                                     &shapes[i], data, NULL);
        REQUIRE(image);
        CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &image));
    }
    cl_sampler how =
        clCreateSampler(gpu.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    CHECK(clSetKernelArg(kernel, COUNT_OF(shapes), sizeof(cl_sampler), &how));
    CHECK(launch(gpu, kernel, 1, 1));
}

DEFINE(svm)
{
    int *shared = clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, BYTES, 0);
    CHECK(clEnqueueSVMMemcpy(gpu.queue, CL_FALSE, shared, numbers, BYTES, 0, NULL, NULL));
    cl_kernel kernel = adding(gpu).kernel;
    CHECK(clSetKernelArgSVMPointer(kernel, 0, shared + 100));
    CHECK(clSetKernelArgSVMPointer(kernel, 1, shared + 500));
    CHECK(launch(gpu, kernel, FITS, FITS));
    CHECK(clSetKernelArgSVMPointer(kernel, 1, numbers));
    CHECK(launch(gpu, kernel, FITS, FITS));
}

static const char including[] = "#include \"amount.h\"\n"
                                "kernel void add(global int *to, global int *from, int amount)\n"
                                "{ to[get_global_id(0)] += AMOUNT; }\n";

DEFINE(headers)
{
    cl_program program = from_text(gpu, including);
    CHECK(clBuildProgram(program, 0, NULL, "-I include", NULL, NULL));
    REQUIRE(unlink("include/amount.h") == 0);
    CHECK(launch(gpu, job_of(gpu, program, "add").kernel, COUNT, FITS));
}

DEFINE(binary)
{
    cl_program built =
        gpu_build(gpu, "kernel void add(global int *to, global int *from, int amount)"
                       "{ to[get_global_id(0)] += amount; }");
    size_t size;
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *code = malloc(size);
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof code, &code, NULL));
    cl_program program =
        clCreateProgramWithBinary(gpu.context, 1, &gpu.device, &size, &code, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "-DFROM_BINARY", NULL, NULL));
    CHECK(launch(gpu, job_of(gpu, program, "add").kernel, COUNT, FITS));
    fwrite(code, 1, size, fopen("binary", "w"));
}

DEFINE(linked)
{
    cl_program header = from_text(gpu, "int seven(void);\n#define AMOUNT seven()\n");
    cl_program parts[] = {from_text(gpu, including),
                          from_text(gpu, "int seven(void) { return N; }")};
    CHECK(clCompileProgram(parts[0], 0, NULL, NULL, 1, &header, &(const char *){"amount.h"}, NULL,
                           NULL));
    CHECK(clCompileProgram(parts[1], 0, NULL, "-DN=7", 0, NULL, NULL, NULL, NULL));
    cl_program program = clLinkProgram(gpu.context, 0, NULL, "", 2, parts, NULL, NULL, NULL);
    cl_int status;
    clLinkProgram(gpu.context, 0, NULL, "", 1, parts, NULL, NULL, &status);
    REQUIRE(status != CL_SUCCESS);
    CHECK(clReleaseProgram(parts[0]));
    CHECK(clReleaseProgram(parts[1]));
    struct job job = job_of(gpu, program, "add");
    CHECK(launch(gpu, job.kernel, COUNT, FITS));
    REQUIRE_ADDED(job.buffer, 1);
}

static void release_when_built(cl_program program, void *is_done)
{
    CHECK(clReleaseProgram(program));
    *(_Atomic bool *)is_done = true;
}

DEFINE(bad_builds)
{
    for (int i = 0; i < 2; i++)
        REQUIRE(clBuildProgram(from_text(gpu, "kernel void k() { oops; }"), 0, NULL, "-DX=1", NULL,
                               NULL) == CL_BUILD_PROGRAM_FAILURE);
    REQUIRE(clBuildProgram(from_text(gpu, source), 0, NULL, "-cl-std=CL2.0", NULL, NULL) ==
            CL_INVALID_BUILD_OPTIONS);
    REQUIRE(clCompileProgram(from_text(gpu, "int f() { return missing; }"), 0, NULL, NULL, 0, NULL,
                             NULL, NULL, NULL) != CL_SUCCESS);
    _Atomic bool is_done = false;
    cl_program late = from_text(gpu, "kernel void k() { later; }");
    CHECK(clRetainProgram(late));
    clBuildProgram(late, 0, NULL, NULL, release_when_built, &is_done);
    while (!is_done)
        usleep(1000);
}

/* Five launches that fit, and then one with `number` items. Prints what the program is told. */
DEFINE(ends_badly)
{
    struct job job = adding(gpu);
    for (int i = 0; i < 5; i++)
        CHECK(launch(gpu, job.kernel, FITS, FITS));
    printf("%d", launch(gpu, job.kernel, (size_t)number, (size_t)number));
    printf(" %d\n", clFinish(gpu.queue));
    exit(0);
}

DEFINE(crashes)
{
    CHECK(launch(gpu, job_of(gpu, gpu_build(gpu, source), "crash").kernel, FITS, FITS));
}

static cl_command_queue other_queue(struct gpu gpu, cl_command_queue_properties properties)
{
    cl_command_queue queue = clCreateCommandQueue(gpu.context, gpu.device, properties, NULL);
    REQUIRE(queue);
    return queue;
}

/* Held back directly, by an earlier command, and through another queue; and then not at all. */
DEFINE(gated)
{
    struct job job = adding(gpu);
    cl_command_queue other = other_queue(gpu, 0);
    for (int round = 0; round < 30; round++) {
        cl_event gate = clCreateUserEvent(gpu.context, NULL);
        cl_event awaited = gate;
        if (round % 3 > 0)
            CHECK(clEnqueueMarkerWithWaitList(round % 3 == 1 ? gpu.queue : other, 1, &gate,
                                              &awaited));
        CHECK(launch_after(gpu.queue, job.kernel, COUNT, TOO_LARGE, round % 3 == 1 ? NULL : awaited,
                           NULL));
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clFlush(other));
        REQUIRE_ADDED(job.buffer, round + 1);
    }
    CHECK(launch(gpu, job.kernel, COUNT, TOO_LARGE));
}

/* The second launch waits for the first, and neither for the command that is held back. */
DEFINE(out_of_order)
{
    struct job job = adding(gpu);
    cl_command_queue queue = other_queue(gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    CHECK(
        clEnqueueWriteBuffer(queue, counting(gpu, 0), CL_FALSE, 0, BYTES, numbers, 1, &gate, NULL));
    cl_event first;
    cl_event second;
    CHECK(launch_after(queue, job.kernel, COUNT, FITS, NULL, &first));
    CHECK(launch_after(queue, job.kernel, COUNT, TOO_LARGE, first, &second));
    CHECK(clWaitForEvents(1, &second));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    REQUIRE_ADDED(job.buffer, 2);
}

static struct gpu shared_gpu;
static cl_program shared_program;

static void *add_in_a_thread(void *has_own_queue)
{
    struct gpu gpu = shared_gpu;
    if (has_own_queue)
        gpu.queue = other_queue(gpu, 0);
    struct job job = job_of(gpu, shared_program, "add");
    for (int i = 0; i < 5; i++)
        CHECK(launch(gpu, job.kernel, COUNT, TOO_LARGE));
    REQUIRE_ADDED(job.buffer, 5);
    return NULL;
}

DEFINE(threads)
{
    pthread_t all[4];
    shared_gpu = gpu;
    shared_program = gpu_build(gpu, source);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        REQUIRE(pthread_create(&all[i], NULL, add_in_a_thread, i % 2 ? all : NULL) == 0);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        pthread_join(all[i], NULL);
}

static _Atomic bool has_launched;

static void launch_when_over(cl_event event, cl_int status, void *kernel)
{
    REQUIRE(event && status == CL_COMPLETE);
    CHECK(launch(shared_gpu, kernel, COUNT, TOO_LARGE));
    has_launched = true;
}

DEFINE(from_a_callback)
{
    shared_gpu = gpu;
    struct job job = adding(gpu);
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    cl_event first;
    CHECK(launch_after(gpu.queue, job.kernel, COUNT, FITS, gate, &first));
    CHECK(clSetEventCallback(first, CL_COMPLETE, launch_when_over, job.kernel));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    while (!has_launched)
        usleep(1000);
    REQUIRE_ADDED(job.buffer, 2);
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {
        SCENARIO(repeats),         SCENARIO(forks),        SCENARIO(repaired),
        SCENARIO(arguments),       SCENARIO(aliases),      SCENARIO(unreadable),
        SCENARIO(large),           SCENARIO(images),       SCENARIO(svm),
        SCENARIO(headers),         SCENARIO(binary),       SCENARIO(linked),
        SCENARIO(bad_builds),      SCENARIO(ends_badly),   SCENARIO(crashes),
        SCENARIO(gated),           SCENARIO(out_of_order), SCENARIO(threads),
        SCENARIO(from_a_callback), SCENARIO(adds),
    };
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i;
    REQUIRE(count > 1);
    return run_scenario(scenarios, COUNT_OF(scenarios), words);
}
