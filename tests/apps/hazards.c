/* The awkward things that a host may do. It runs on the null driver. */
#include "apps/support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4
};

static struct gpu shared;
static cl_program program;
static _Atomic bool should_stop;

static void start_threads(pthread_t *threads, void *(*work)(void *), size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size)
        REQUIRE(pthread_attr_setstacksize(&attributes, stack_size) == 0);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], &attributes, work, (void *)i) == 0);
    pthread_attr_destroy(&attributes);
}

static void join_threads(const pthread_t *threads)
{
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void prepare(struct gpu gpu)
{
    shared = gpu;
    program =
        gpu_build(gpu, "#define ID get_local_id(0)\n__kernel void k(__global int *o) { *o = ID; }");
}

/* A launch that must be virtualised, with an event. */
static cl_int launch_once(void)
{
    size_t size = 1024;
    cl_event done;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem buffer = NEW_BUFFER(shared, 8);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    cl_int status =
        clEnqueueNDRangeKernel(shared.queue, kernel, 1, NULL, &size, &size, 0, NULL, &done);
    if (status == CL_SUCCESS)
        CHECK(clReleaseEvent(done));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    return status;
}

static void *trade(__attribute__((unused)) void *number)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static cl_mem on_offer;
    for (int i = 0; i < 2000; i++) {
        cl_mem mine = NEW_BUFFER(shared, 10);
        pthread_mutex_lock(&lock);
        cl_mem theirs = on_offer;
        on_offer = mine;
        pthread_mutex_unlock(&lock);
        if (theirs)
            CHECK(clReleaseMemObject(theirs));
        CHECK(launch_once());
    }
    return NULL;
}

/* `number` is the size of each thread's stack, or 0. One buffer is left. */
DEFINE(threads)
{
    pthread_t threads[THREADS];
    prepare(gpu);
    start_threads(threads, trade, (size_t)number);
    join_threads(threads);
    CHECK(clReleaseProgram(program));
}

static void *churn(__attribute__((unused)) void *number)
{
    while (!should_stop)
        launch_once();
    return NULL;
}

DEFINE(forks_in_a_storm)
{
    pthread_t threads[THREADS];
    prepare(gpu);
    start_threads(threads, churn, 0);
    for (long i = 0; i < number; i++) {
        if (fork() == 0) {
            alarm(60);
            CHECK(launch_once());
            REQUIRE(NEW_BUFFER(gpu, 77));
            _exit(0);
        }
        int status;
        REQUIRE(wait(&status) > 0 && status == 0);
    }
    should_stop = true;
    join_threads(threads);
    CHECK(clReleaseProgram(program));
}

/* Each bit of `path` chooses one of two lines, so that the trace has to grow. */
NOT_INLINED static void make_site(long path, int depth)
{
    static volatile int turn;
    if (depth == 0) {
        REQUIRE(NEW_BUFFER(shared, 1));
    } else if (path & 1) {
        make_site(path >> 1, depth - 1);
        turn = 1;
    } else {
        make_site(path >> 1, depth - 1);
        turn = turn + 2;
    }
}

DEFINE(grows_then_launches)
{
    prepare(gpu);
    for (long path = 0; path < number; path++)
        make_site(path, 12);
    printf("%d\n", launch_once());
    CHECK(clReleaseProgram(program));
}

/* Closes every descriptor, and gives the first sixteen to a file of its own. */
DEFINE(daemonises)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
    for (int i = 0; i < 16; i++)
        REQUIRE(open("own-file", O_WRONLY | O_CREAT | O_APPEND, 0600) == i);
    REQUIRE(chdir("/") == 0);
    prepare(gpu);
    for (long path = 0; path < 1000; path++)
        make_site(path, 12);
    CHECK(launch_once());
    CHECK(clReleaseProgram(program));
}

static void on_freed(__attribute__((unused)) cl_mem buffer, __attribute__((unused)) void *data)
{
    REQUIRE(NEW_BUFFER(shared, 2));
    CHECK(launch_once());
}

__attribute__((constructor)) static void call_early(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "calls_from_everywhere") == 0)
        REQUIRE(clCreateBuffer(NULL, 0, 1, NULL, NULL));
}

static bool calls_late;

__attribute__((destructor)) static void call_late(void)
{
    if (calls_late)
        clCreateBuffer(NULL, 0, 4, NULL, NULL);
}

DEFINE(calls_from_everywhere)
{
    prepare(gpu);
    cl_mem buffer = NEW_BUFFER(gpu, 100);
    CHECK(clSetMemObjectDestructorCallback(buffer, on_freed, NULL));
    errno = EDOM;
    REQUIRE(!dlsym(RTLD_DEFAULT, "no_such_symbol"));
    CHECK(clReleaseMemObject(buffer));
    REQUIRE(errno == EDOM && strstr(dlerror(), "no_such_symbol"));
    CHECK(clReleaseProgram(program));
    calls_late = true;
}

/* Each thread counts, in a file, the buffers that it has been given and has given back. */
static _Atomic long (*tallies)[8];

static void *tally(void *number)
{
    for (long i = 0;; i++) {
        cl_mem buffer = NEW_BUFFER(shared, 10);
        tallies[(size_t)number][0]++;
        if (i % 4 != 0 && clReleaseMemObject(buffer) == CL_SUCCESS)
            tallies[(size_t)number][1]++;
    }
    return NULL;
}

DEFINE(runs_until_killed)
{
    pthread_t threads[THREADS];
    int file = open("tallies", O_RDWR | O_CREAT | O_TRUNC, 0600);
    REQUIRE(ftruncate(file, THREADS * sizeof *tallies) == 0);
    tallies = mmap(NULL, THREADS * sizeof *tallies, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    shared = gpu;
    puts("ready");
    fflush(stdout);
    start_threads(threads, tally, 0);
    join_threads(threads);
}

int main(__attribute__((unused)) int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(threads),    SCENARIO(forks_in_a_storm),      SCENARIO(grows_then_launches),
        SCENARIO(daemonises), SCENARIO(calls_from_everywhere), SCENARIO(runs_until_killed),
    };
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
