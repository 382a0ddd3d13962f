/* Uses what small drivers lack, and prints all that it sees, for comparison with a full driver. */
#include "apps/support.h"

#include <dlfcn.h>
#include <inttypes.h>

#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))
#define ASK(function, handle, name, type)                            \
    __extension__({                                                  \
        type answer;                                                 \
        CHECK(function(handle, name, sizeof answer, &answer, NULL)); \
        answer;                                                      \
    })

static const cl_queue_properties any_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;

static void show_buffer(cl_command_queue queue, cl_mem buffer)
{
    size_t size = ASK(clGetMemObjectInfo, buffer, CL_MEM_SIZE, size_t);
    unsigned char *bytes = malloc(size);
    uint64_t digest = 0;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    for (size_t i = 0; i < size; i++)
        digest = digest * 1099511628211U + bytes[i];
    printf("%zu bytes: %" PRIx64 "\n", size, digest);
    free(bytes);
}

/* The command must not have started while `gate` is shut. Releases both events. */
static void show_gated(cl_command_queue queue, cl_event gate, cl_event event)
{
    CHECK(clFlush(queue));
    REQUIRE(ASK(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int) > CL_RUNNING);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clWaitForEvents(1, &event));
    SHOW(ASK(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE, cl_command_type));
    CHECK(clReleaseEvent(event));
    CHECK(clReleaseEvent(gate));
}

#define GATED(gpu, function, ...)                                      \
    do {                                                               \
        cl_event event, gate = clCreateUserEvent((gpu).context, NULL); \
        CHECK(function((gpu).queue, ##__VA_ARGS__, 1, &gate, &event)); \
        show_gated((gpu).queue, gate, event);                          \
    } while (0)

static void fill_buffers(struct gpu gpu)
{
    const size_t size = (9 << 20) + 384;
    unsigned char pattern[128];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (unsigned char)(i * 7 + 1);
    cl_mem buffer =
        clCreateBufferWithProperties(gpu.context, NULL, CL_MEM_READ_WRITE, size, NULL, NULL);
    GATED(gpu, clEnqueueFillBuffer, buffer, pattern, 128, 0, size);
    for (size_t width = 1; width <= 64; width *= 2)
        GATED(gpu, clEnqueueFillBuffer, buffer, pattern + 64, width, 5 * width, 3 * width);
    GATED(gpu, clEnqueueMigrateMemObjects, 1, &buffer, 0);
    SHOW(clEnqueueFillBuffer(gpu.queue, buffer, pattern, 3, 0, 6, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(gpu.queue, buffer, pattern, 4, 2, 8, 0, NULL, NULL));
    SHOW(clEnqueueFillBuffer(gpu.queue, buffer, pattern, 4, 4, size, 0, NULL, NULL));
    show_buffer(gpu.queue, buffer);
    CHECK(clReleaseMemObject(buffer));
}

static void fill_image(struct gpu gpu, cl_image_format format, const void *colour, size_t depth)
{
    unsigned char pixels[3 * 2 * 2 * 16] = {0};
    cl_image_desc shape = {depth > 1 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D, 3, 2,
                           .image_depth = depth};
    cl_mem image =
        depth > 1 ? clCreateImageWithProperties(gpu.context, NULL, CL_MEM_COPY_HOST_PTR, &format,
                                                &shape, pixels, NULL)
                  : clCreateImage(gpu.context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL);
    REQUIRE(image);
    GATED(gpu, clEnqueueFillImage, image, colour, (size_t[]){1, 1, 0}, (size_t[]){2, 1, depth});
    CHECK(clEnqueueReadImage(gpu.queue, image, CL_TRUE, (size_t[3]){0}, (size_t[]){3, 2, depth}, 0,
                             0, pixels, 0, NULL, NULL));
    for (size_t i = 0; i < 6 * depth * ASK(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, size_t);
         i++)
        printf("%02x", pixels[i]);
    printf(" %x %x\n", format.image_channel_order, format.image_channel_data_type);
    CHECK(clReleaseMemObject(image));
}

static void fill_images(struct gpu gpu)
{
    const float reals[] = {0.2F, -0.6F, 1.5F,
                           0.6F}; /* PoCL does not round all values to the nearest */
    const cl_int integers[] = {7, -300, 70000, 200};
    for (cl_channel_type type = CL_SNORM_INT8; type <= CL_UNSIGNED_INT32; type++) {
        bool is_integer = type >= CL_SIGNED_INT8;
        if (type < CL_UNORM_SHORT_565 || type > CL_UNORM_INT_101010)
            fill_image(gpu, (cl_image_format){CL_RGBA, type},
                       is_integer ? (const void *)integers : reals, 1);
    }
    fill_image(gpu, (cl_image_format){CL_RGBA, CL_FLOAT}, reals, 1);
    fill_image(gpu, (cl_image_format){CL_RGBA, CL_HALF_FLOAT}, (float[]){0.375F, -2, 1000, 0}, 1);
    fill_image(gpu, (cl_image_format){CL_BGRA, CL_UNORM_INT8}, reals, 2);
}

static void make_samplers(struct gpu gpu)
{
    const cl_sampler_properties lists[][5] = {
        {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR},
        {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_NONE, CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        cl_sampler sampler = clCreateSamplerWithProperties(gpu.context, lists[i], NULL);
        for (cl_uint name = CL_SAMPLER_NORMALIZED_COORDS; name <= CL_SAMPLER_FILTER_MODE; name++)
            SHOW(ASK(clGetSamplerInfo, sampler, name, cl_uint));
        CHECK(clReleaseSampler(sampler));
    }
}

/* On a queue with the flags in `number`. */
DEFINE(everything)
{
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, (cl_queue_properties)number, 0};
    gpu.queue = clCreateCommandQueueWithProperties(gpu.context, gpu.device, list, NULL);
    SHOW(ASK(clGetCommandQueueInfo, gpu.queue, CL_QUEUE_PROPERTIES, cl_command_queue_properties));
    SHOW(clRetainDevice(gpu.device) | clReleaseDevice(gpu.device));
    SHOW(clUnloadPlatformCompiler(gpu.platform));
    GATED(gpu, clEnqueueMarkerWithWaitList);
    fill_buffers(gpu);
    fill_images(gpu);
    make_samplers(gpu);
    CHECK(clReleaseCommandQueue(gpu.queue));
}

/* A command behind the barrier waits for what the barrier waits for. `number` is 1 for the old
 * call. */
DEFINE(barrier)
{
    if (!number)
        GATED(gpu, clEnqueueBarrierWithWaitList);
    cl_event event, gate = clCreateUserEvent(gpu.context, NULL);
    cl_mem buffer = NEW_BUFFER(gpu, 1);
    CHECK(number ? clEnqueueWaitForEvents(gpu.queue, 1, &gate)
                 : clEnqueueBarrierWithWaitList(gpu.queue, 1, &gate, NULL));
    CHECK(clEnqueueWriteBuffer(gpu.queue, buffer, CL_FALSE, 0, 1, "x", 0, NULL, &event));
    show_gated(gpu.queue, gate, event);
    CHECK(clReleaseMemObject(buffer));
}

DEFINE(impossible)
{
    cl_int status;
    const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | any_order,
                                             0};
    const cl_image_desc line = {CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
    REQUIRE(!clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, 64, 0));
    REQUIRE(!clCreatePipe(gpu.context, 0, 4, 4, NULL, &status)); /* at: pipe */
    SHOW(status);
    REQUIRE(!clCreateImage(gpu.context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &line, NULL,
                           &status));
    SHOW(status);
    REQUIRE(!clCreateCommandQueueWithProperties(gpu.context, gpu.device, on_device, &status));
    SHOW(status);
}

DEFINE(partitions)
{
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    SHOW(clCreateSubDevices(gpu.device, equally, 0, NULL, &(cl_uint){0}));
}

/* Each group reverses its ids through local memory. Releases the queue. */
static void work(struct gpu gpu, cl_command_queue queue, size_t group, bool asks_first)
{
    REQUIRE(queue);
    cl_program program = gpu_build(
        gpu, "kernel void reverse(global int *out, local int *ids) { int me = get_local_id(0);"
             "ids[me] = get_global_id(0); barrier(CLK_LOCAL_MEM_FENCE);"
             "out[get_global_id(0)] = ids[get_local_size(0) - 1 - me]; }");
    cl_kernel kernel = clCreateKernel(program, "reverse", NULL);
    size_t limit = 0;
    if (asks_first)
        CHECK(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                       &limit, NULL));
    REQUIRE(!asks_first || group <= limit);
    cl_mem out = NEW_BUFFER(gpu, 2 * group * sizeof(int));
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    CHECK(clSetKernelArg(kernel, 1, group * sizeof(int), NULL));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){2 * group}, &group, 0, NULL,
                                 NULL));
    CHECK(clFinish(queue));
    show_buffer(queue, out);
    CHECK(clReleaseMemObject(out) | clReleaseKernel(kernel) | clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
}

static cl_command_queue queue_with(struct gpu gpu, cl_command_queue_properties flags)
{
    return clCreateCommandQueue(gpu.context, gpu.device, flags, NULL);
}

DEFINE(links)
{
    work(gpu, clCreateCommandQueueWithProperties(gpu.context, gpu.device, NULL, NULL), 8, false);
}

/* If `number` is not 0, it can do without. */
DEFINE(looks_up)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    __typeof__(&clCreateCommandQueueWithProperties) make =
        dlsym(number ? RTLD_DEFAULT : library, "clCreateCommandQueueWithProperties");
    const char *error = dlerror();
    REQUIRE(make ? !error : error && strstr(error, "clCreateCommandQueueWithProperties"));
    REQUIRE(make || number);
    if (number)
        SHOW(make != NULL);
    work(gpu, make ? make(gpu.context, gpu.device, NULL, NULL) : queue_with(gpu, 0), 8, false);
}

/* `number` is 1 for the call of OpenCL 2.0, 2 to make a user event later, and 3 to fall back. */
DEFINE(out_of_order)
{
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, any_order, 0};
    cl_command_queue queue =
        number == 1 ? clCreateCommandQueueWithProperties(gpu.context, gpu.device, list, NULL)
                    : queue_with(gpu, any_order);
    queue = queue || number != 3 ? queue : queue_with(gpu, 0);
    REQUIRE(queue);
    SHOW(ASK(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, cl_command_queue_properties));
    if (number == 2)
        CHECK(clReleaseEvent(clCreateUserEvent(gpu.context, NULL))); /* at: user event */
    work(gpu, queue, 8, false);
}

/* It needs groups of `number`. */
DEFINE(asks_first)
{
    size_t items[3];
    CHECK(clGetDeviceInfo(gpu.device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL));
    REQUIRE((size_t)number <= items[0]);
    REQUIRE((size_t)number <=
            ASK(clGetDeviceInfo, gpu.device, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t));
    work(gpu, queue_with(gpu, 0), (size_t)number, true);
}

int main(__attribute__((unused)) int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(everything), SCENARIO(barrier),  SCENARIO(impossible),   SCENARIO(partitions),
        SCENARIO(links),      SCENARIO(looks_up), SCENARIO(out_of_order), SCENARIO(asks_first),
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
