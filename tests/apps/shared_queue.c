/* Launches that may be split, on a queue that others use too. Usage: shared_queue SCENARIO */
#include "apps/support.h"

#include <pthread.h>
#include <unistd.h>

enum {
    ITEMS = 64,
    GROUP = 4,
    ROUNDS = 16,
};

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem counts;
static _Atomic bool is_over;

static void prepare(struct gpu gpu)
{
    static cl_uint zeros[ITEMS];
    cl_program program =
        gpu_build(gpu, "__kernel void count(__global uint *o) { o[get_global_id(0)]++; }");
    queue = gpu.queue;
    kernel = clCreateKernel(program, "count", NULL);
    counts = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &counts));
}

static cl_int launch(void)
{
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 0,
                                  NULL, NULL);
}

/* How many launches have run. Each must have run whole. */
static cl_uint read_count(const cl_event *after)
{
    cl_uint seen[ITEMS];
    CHECK(clEnqueueReadBuffer(queue, counts, CL_TRUE, 0, sizeof seen, seen, after != NULL, after,
                              NULL));
    for (size_t i = 1; i < ITEMS; i++)
        REQUIRE(seen[i] == seen[0]);
    return seen[0];
}

static void *keep_reading(void *after)
{
    do
        read_count(after);
    while (!is_over);
    return NULL;
}

static void finish(pthread_t reader)
{
    is_over = true;
    pthread_join(reader, NULL);
    printf("%u\n", read_count(NULL));
}

DEFINE(reader)
{
    pthread_t reader;
    prepare(gpu);
    pthread_create(&reader, NULL, keep_reading, NULL);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(launch());
        read_count(NULL);
    }
    finish(reader);
}

static cl_uint references_to(cl_event event)
{
    cl_uint count;
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

/* The other thread's read cannot return until the launch has. */
DEFINE(blocked_reader)
{
    pthread_t reader;
    prepare(gpu);
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    cl_uint references = references_to(gate);
    pthread_create(&reader, NULL, keep_reading, &gate);
    for (int i = 0; i < 300 && references_to(gate) == references; i++)
        usleep(1000);
    CHECK(launch());
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    finish(reader);
}

DEFINE(gated)
{
    prepare(gpu);
    cl_event gate = clCreateUserEvent(gpu.context, NULL);
    CHECK(clEnqueueMarkerWithWaitList(queue, 1, &gate, NULL));
    CHECK(launch());
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    printf("%u\n", read_count(NULL));
}

DEFINE(retry)
{
    cl_uint seen[ITEMS];
    prepare(gpu);
    printf("%d\n", launch());
    printf("%d\n", launch());
    printf("%d\n",
           clEnqueueReadBuffer(queue, counts, CL_TRUE, 0, sizeof seen, seen, 0, NULL, NULL));
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(reader), SCENARIO(blocked_reader),
                                                SCENARIO(gated), SCENARIO(retry)};
    (void)count;
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
