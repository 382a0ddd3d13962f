/* One long launch, and all that a program can ask of its event. Usage: long_launch [out-of-order]
 */
#include "apps/support.h"

#include <sched.h>

enum {
    ITEMS = 4096,
    GROUP = 16,
};

static const char source[] = "__kernel void slow(__global uint *o) {\n"
                             "    uint v = o[get_global_id(0)] + get_local_id(0) + 1;\n"
                             "    for (int i = 0; i < 2000; i++) v = v * 1664525 + (v >> 7);\n"
                             "    o[get_global_id(0)] = v;\n"
                             "}\n";

static _Atomic int callbacks;
static cl_ulong start_in_callback;

static cl_ulong time_of(cl_event event, cl_profiling_info stage)
{
    cl_ulong time;
    CHECK(clGetEventProfilingInfo(event, stage, sizeof time, &time, NULL));
    return time;
}

static cl_int number_of(cl_event event, cl_event_info name)
{
    cl_int number;
    CHECK(clGetEventInfo(event, name, sizeof number, &number, NULL));
    return number;
}

static void on_complete(cl_event event, cl_int status, void *unused)
{
    (void)unused;
    if (status == CL_COMPLETE)
        start_in_callback = time_of(event, CL_PROFILING_COMMAND_START);
    callbacks++;
}

struct work {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffer;
    _Alignas(128) cl_uint words[ITEMS]; /* PoCL works on these in place */
};

static cl_event launch_after(const struct work *work, cl_event before)
{
    cl_event event;
    CHECK(clEnqueueNDRangeKernel(work->queue, work->kernel, 1, NULL, &(size_t){ITEMS},
                                 &(size_t){GROUP}, before ? 1 : 0, before ? &before : NULL,
                                 &event));
    return event;
}

static void print_result(struct work *work, cl_event after)
{
    static cl_uint words[ITEMS];
    cl_uint digest = 0;
    CHECK(clEnqueueReadBuffer(work->queue, work->buffer, CL_TRUE, 0, sizeof words, words, 1, &after,
                              NULL));
    for (size_t i = 0; i < ITEMS; i++)
        digest = digest * 31 + words[i];
    printf("%u\n", digest);
}

/* The first event is released while it waits, so only its callback can still ask for its times. */
static void check_wait_list_and_callback(struct gpu gpu, struct work *work)
{
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    cl_event first = launch_after(work, gate);
    cl_event second = launch_after(work, first);
    REQUIRE(number_of(first, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_RUNNING);
    REQUIRE(number_of(first, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_NDRANGE_KERNEL);
    CHECK(clSetEventCallback(first, CL_COMPLETE, on_complete, NULL));
    CHECK(clReleaseEvent(first));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    print_result(work, second);
    while (callbacks == 0)
        sched_yield();
    REQUIRE(start_in_callback < time_of(second, CL_PROFILING_COMMAND_START));
    CHECK(clReleaseEvent(second));
    CHECK(clReleaseEvent(gate));
}

/* Once its first item has run, the launch is running, and has started before any later command. */
static void check_status_and_times(struct work *work)
{
    cl_event event = launch_after(work, NULL);
    cl_event later;
    CHECK(clFlush(work->queue));
    while (LOAD(work->words[0]) == 0 && number_of(event, CL_EVENT_COMMAND_EXECUTION_STATUS) > 0)
        sched_yield();
    REQUIRE(number_of(event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_RUNNING);
    CHECK(clEnqueueMarkerWithWaitList(work->queue, 0, NULL, &later));
    CHECK(clFinish(work->queue));
    REQUIRE(time_of(event, CL_PROFILING_COMMAND_START) <=
            time_of(later, CL_PROFILING_COMMAND_QUEUED));
    CHECK(clReleaseEvent(later));
    for (cl_uint stage = CL_PROFILING_COMMAND_QUEUED; stage < CL_PROFILING_COMMAND_END; stage++)
        REQUIRE(time_of(event, stage) <= time_of(event, stage + 1));
    print_result(work, event);
    CHECK(clReleaseEvent(event));
}

int main(int count, char **arguments)
{
    static struct work work;
    struct gpu gpu = gpu_open();
    bool is_out_of_order = count > 1 && strcmp(arguments[1], "out-of-order") == 0;
    cl_command_queue_properties order =
        is_out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
    cl_program program = gpu_build(gpu, source);
    work.queue =
        clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_PROFILING_ENABLE | order, NULL);
    work.kernel = clCreateKernel(program, "slow", NULL);
    work.buffer =
        clCreateBuffer(gpu.context, CL_MEM_USE_HOST_PTR, sizeof work.words, work.words, NULL);
    CHECK(clSetKernelArg(work.kernel, 0, sizeof(cl_mem), &work.buffer));
    check_status_and_times(&work);
    check_wait_list_and_callback(gpu, &work);
    CHECK(clFinish(work.queue));
    REQUIRE(callbacks == 1);
    CHECK(clReleaseMemObject(work.buffer));
    CHECK(clReleaseKernel(work.kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(work.queue));
    gpu_close(gpu);
    return 0;
}
