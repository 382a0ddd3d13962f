/*
 * Repeats one mix of calls, and prints the CPU nanoseconds that it takes on each thread.
 * Usage: calls MIX NUMBER PROCESSES THREADS REPEATS ROUNDS. NUMBER is how many stacks or holders
 * the mix has. Each process prints a line.
 */
#include "apps/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

enum {
    DEPTH = 12,
    MOST_WORKERS = 2
};

struct worker {
    _Alignas(CACHE_LINE) struct gpu gpu;
    cl_kernel kernel;
    cl_mem buffer;
    void *function;
    long number;
    long turn;
    double total_ns; /* of one mix, over the rounds */
};

typedef void mix_function(struct worker *worker);

static mix_function *mix;
static long number;
static long repeats;
static long rounds;
static pthread_barrier_t barrier;
static int (*cuda_allocate)(void **, size_t);
static int (*cuda_free)(void *);
static int (*cuda_launch)(void *, int, int, int, int, int, int, int, void *, void *, void *);

static void launch_at(struct worker *worker, size_t local, cl_event *event)
{
    size_t global = 1024;
    CHECK(clEnqueueNDRangeKernel(worker->gpu.queue, worker->kernel, 1, NULL, &global, &local, 0,
                                 NULL, event));
}

static void launch(struct worker *worker)
{
    launch_at(worker, 64, NULL);
}

static void repaired(struct worker *worker)
{
    launch_at(worker, 1024, NULL);
}

static void event(struct worker *worker)
{
    cl_event made;
    launch_at(worker, 64, &made);
    CHECK(clReleaseEvent(made));
}

static void argument(struct worker *worker)
{
    CHECK(clSetKernelArg(worker->kernel, 0, sizeof(cl_mem), &worker->buffer));
}

static void hold(struct worker *worker)
{
    CHECK(clRetainMemObject(worker->buffer));
}

static void retain(struct worker *worker)
{
    CHECK(clRetainMemObject(worker->buffer));
    CHECK(clReleaseMemObject(worker->buffer));
}

static void buffer(struct worker *worker)
{
    CHECK(clReleaseMemObject(NEW_BUFFER(worker->gpu, 64)));
}

static void heap(__attribute__((unused)) struct worker *worker)
{
    void *volatile memory = malloc(64);
    free(memory);
}

static void cuda_memory(__attribute__((unused)) struct worker *worker)
{
    void *memory;
    CHECK(cuda_allocate(&memory, 64));
    CHECK(cuda_free(memory));
}

static void cuda_kernel(struct worker *worker)
{
    CHECK(cuda_launch(worker->function, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
}

/* Each digit of `path`, in base 3, chooses a call. The comments keep the compiler from merging. */
NOT_INLINED static void descend(struct worker *worker, mix_function *bottom, long path, int depth)
{
    if (depth == 1) {
        bottom(worker);
        __asm__ volatile("/* bottom */");
    } else if (path % 3 == 0) {
        descend(worker, bottom, path / 3, depth - 1);
        __asm__ volatile("/* first */");
    } else if (path % 3 == 1) {
        descend(worker, bottom, path / 3, depth - 1);
        __asm__ volatile("/* second */");
    } else {
        descend(worker, bottom, path / 3, depth - 1);
        __asm__ volatile("/* third */");
    }
}

static void deep_buffer(struct worker *worker)
{
    descend(worker, buffer, worker->turn++ % number, DEPTH);
}

static void deep_heap(struct worker *worker)
{
    descend(worker, heap, worker->turn++ % number, DEPTH);
}

static void event_apart(struct worker *worker)
{
    descend(worker, event, worker->number, 2);
}

static void held(struct worker *worker)
{
    for (; worker->turn < number; worker->turn++)
        descend(worker, hold, worker->turn, DEPTH);
    descend(worker, retain, number / 2, DEPTH);
}

static uint64_t thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* callgrind writes its count each time that this returns. */
NOT_INLINED static void one_round(struct worker *worker)
{
    for (long i = 0; i < repeats; i++)
        mix(worker);
}

/* Otherwise two threads may take turns on one core, and never meet. */
static void keep_to_own_core(long worker_number)
{
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    long seen = 0;
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &allowed) && seen++ != worker_number)
            CPU_CLR(core, &allowed);
    }
    REQUIRE(sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}

/* The first round is not counted: it makes the records, and fills the caches. */
static void *measure(void *context)
{
    struct worker *worker = context;
    keep_to_own_core(worker->number);
    for (long round = 0; round < rounds; round++) {
        pthread_barrier_wait(&barrier);
        uint64_t start_ns = thread_cpu_ns();
        one_round(worker);
        double each_ns = (double)(thread_cpu_ns() - start_ns) / (double)repeats;
        worker->total_ns += round > 0 ? each_ns : 0;
    }
    return NULL;
}

static void open_cuda(struct worker *worker)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    REQUIRE(driver);
    cuda_allocate = dlsym(driver, "cuMemAlloc_v2");
    cuda_free = dlsym(driver, "cuMemFree_v2");
    cuda_launch = dlsym(driver, "cuLaunchKernel");
    int (*get_function)(void **, void *, const char *) = dlsym(driver, "cuModuleGetFunction");
    CHECK(get_function(&worker->function, NULL, "k"));
}

static void prepare(struct worker *worker, struct gpu gpu, cl_program program)
{
    worker->gpu = gpu;
    worker->gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    worker->kernel = clCreateKernel(program, "k", NULL);
    worker->buffer = NEW_BUFFER(gpu, 64);
    argument(worker);
    if (mix == cuda_memory || mix == cuda_kernel)
        open_cuda(worker);
}

static mix_function *mix_named(const char *name)
{
    static const struct {
        const char *name;
        mix_function *run;
    } mixes[] = {SCENARIO(launch),      SCENARIO(repaired),    SCENARIO(event),
                 SCENARIO(argument),    SCENARIO(retain),      SCENARIO(buffer),
                 SCENARIO(heap),        SCENARIO(deep_buffer), SCENARIO(deep_heap),
                 SCENARIO(cuda_memory), SCENARIO(cuda_kernel), SCENARIO(held),
                 SCENARIO(event_apart)};
    for (size_t i = 0; i < COUNT_OF(mixes); i++) {
        if (strcmp(mixes[i].name, name) == 0)
            return mixes[i].run;
    }
    return NULL;
}

int main(int count, char **arguments)
{
    REQUIRE(count == 7);
    mix = mix_named(arguments[1]);
    number = strtol(arguments[2], NULL, 10);
    long processes = strtol(arguments[3], NULL, 10);
    long threads = strtol(arguments[4], NULL, 10);
    repeats = strtol(arguments[5], NULL, 10);
    rounds = strtol(arguments[6], NULL, 10);
    REQUIRE(mix && number > 0 && processes > 0 && threads > 0 && rounds > 1);
    REQUIRE(processes * threads <= MOST_WORKERS);
    bool is_second_process = processes > 1 && fork() == 0;

    static struct worker workers[MOST_WORKERS];
    struct gpu gpu = gpu_open();
    cl_program program =
        gpu_build(gpu, "__kernel void k(__global int *o) { *o = get_local_id(0); }");
    for (long i = 0; i < threads; i++) {
        workers[i].number = i + is_second_process;
        prepare(&workers[i], gpu, program);
    }

    /* Even one worker gets a thread, so that its stack and the C library's locks are the same. */
    pthread_t started[MOST_WORKERS];
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    for (long i = 0; i < threads; i++)
        REQUIRE(pthread_create(&started[i], NULL, measure, &workers[i]) == 0);
    double total_ns = 0;
    for (long i = 0; i < threads; i++) {
        pthread_join(started[i], NULL);
        total_ns += workers[i].total_ns;
    }
    printf("%.1f\n", total_ns / (double)(threads * (rounds - 1)));
    return 0;
}
