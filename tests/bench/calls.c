/* Prints the nanoseconds that one piece of work takes on each thread. Usage: calls WORK THREADS */
#include "apps/support.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    ROUNDS = 9,
    REPEATS = 20000,
    CALLER_DEPTH = 10, /* with the C library's, a stack of about 15 frames */
};

struct worker {
    struct gpu gpu;
    cl_kernel kernel;
    cl_mem buffer;
    void *function;
    double best_ns;
};

static void (*work)(struct worker *worker);
static pthread_barrier_t barrier;
static int (*cuda_allocate)(void **, size_t);
static int (*cuda_free)(void *);
static int (*cuda_launch)(void *, int, int, int, int, int, int, int, void *, void *, void *);

static void launch_at(struct worker *worker, size_t local)
{
    size_t global = 1024;
    for (int i = 0; i < REPEATS; i++)
        CHECK(clEnqueueNDRangeKernel(worker->gpu.queue, worker->kernel, 1, NULL, &global, &local, 0,
                                     NULL, NULL));
}

static void launch(struct worker *worker)
{
    launch_at(worker, 64);
}

static void repaired(struct worker *worker)
{
    launch_at(worker, 1024);
}

static void argument(struct worker *worker)
{
    for (int i = 0; i < REPEATS; i++)
        CHECK(clSetKernelArg(worker->kernel, 0, sizeof(cl_mem), &worker->buffer));
}

static void pair(struct worker *worker)
{
    for (int i = 0; i < REPEATS; i++)
        CHECK(clReleaseMemObject(NEW_BUFFER(worker->gpu, 64)));
}

static void cuda_pair(__attribute__((unused)) struct worker *worker)
{
    for (int i = 0; i < REPEATS; i++) {
        void *memory;
        CHECK(cuda_allocate(&memory, 64));
        CHECK(cuda_free(memory));
    }
}

static void cuda_launches(struct worker *worker)
{
    for (int i = 0; i < REPEATS; i++)
        CHECK(cuda_launch(worker->function, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
}

NOT_INLINED static void work_at_depth(struct worker *worker, int depth)
{
    if (depth > 0)
        work_at_depth(worker, depth - 1);
    else
        work(worker);
    __asm__ volatile(""); /* or the recursion would become a loop */
}

static void *measure(void *context)
{
    struct worker *worker = context;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&barrier);
        uint64_t start_ns = clock_ns();
        work_at_depth(worker, CALLER_DEPTH);
        double each_ns = (double)(clock_ns() - start_ns) / REPEATS;
        worker->best_ns = round == 0 ? each_ns : MIN(worker->best_ns, each_ns);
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
    worker->kernel = clCreateKernel(program, "k", NULL);
    worker->buffer = NEW_BUFFER(gpu, 64);
    CHECK(clSetKernelArg(worker->kernel, 0, sizeof(cl_mem), &worker->buffer));
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*work)(struct worker *);
    } works[] = {SCENARIO(launch), SCENARIO(repaired),  SCENARIO(argument),
                 SCENARIO(pair),   SCENARIO(cuda_pair), SCENARIO(cuda_launches)};
    REQUIRE(count == 3);
    for (size_t i = 0; i < COUNT_OF(works); i++)
        work = strcmp(works[i].name, arguments[1]) == 0 ? works[i].work : work;
    unsigned threads = strcmp(arguments[2], "2") == 0 ? 2 : 1;
    struct worker workers[2] = {0};
    struct gpu gpu = gpu_open();
    cl_program program =
        gpu_build(gpu, "__kernel void k(__global int *o) { *o = get_local_id(0); }");
    for (unsigned i = 0; i < threads; i++) {
        prepare(&workers[i], gpu, program);
        if (starts_with(arguments[1], "cuda"))
            open_cuda(&workers[i]);
    }
    pthread_t other;
    pthread_barrier_init(&barrier, NULL, threads);
    if (threads == 2)
        REQUIRE(pthread_create(&other, NULL, measure, &workers[1]) == 0);
    measure(&workers[0]);
    if (threads == 2)
        pthread_join(other, NULL);
    printf("%.1f\n", (workers[0].best_ns + workers[threads - 1].best_ns) / 2);
    return 0;
}
