/* As interrupted.c, but in builds, captures, recoveries and histories. It needs meddler.c. */
#include "apps/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))
#define SOURCE "kernel void k(global int *o) { *o = get_local_id(0); }"
#define REFUSED "-cl-std=CL2.0"

enum {
    ROUNDS = 5,
    STACK = 16 * 1024,
    BELOW = 256 * 1024,
    PAINT = 0x5A,
};

static struct gpu shared;
static sigjmp_buf way_out;

static void meddle(const char *function, void (*action)(void))
{
    void (*arm)(const char *, void (*)(void)) = dlsym(RTLD_DEFAULT, "meddler_arm");
    REQUIRE(arm);
    arm(function, action);
}

static void jump(void)
{
    siglongjmp(way_out, 1);
}

static void jump_from_handler(UNUSED int number)
{
    jump();
}

static cl_int launch(cl_kernel kernel, size_t size)
{
    return clEnqueueNDRangeKernel(shared.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL);
}

NOT_INLINED static int count_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < 100; descriptor++)
        count += lseek(descriptor, 0, SEEK_CUR) >= 0 || errno != EBADF;
    return count;
}

static cl_int build(const char *source, const char *options, void (*callback)(cl_program, void *))
{
    cl_program program = clCreateProgramWithSource(shared.context, 1, &source, NULL, NULL);
    return clBuildProgram(program, 0, NULL, options, callback, NULL);
}

/* Builds */

static void do_nothing(UNUSED cl_program program, UNUSED void *data)
{
}

static void *build_while_cancelled(void *source)
{
    pthread_cancel(pthread_self());
    CHECK(build(source, "", do_nothing));
    return NULL;
}

static void *open_while_cancelled(void *name)
{
    pthread_cancel(pthread_self());
    REQUIRE(dlopen(name, RTLD_NOW));
    return NULL;
}

static void run_to_its_end(void *(*work)(void *), void *context, const pthread_attr_t *attributes)
{
    pthread_t thread;
    void *result;
    REQUIRE(!pthread_create(&thread, attributes, work, context) && !pthread_join(thread, &result));
    REQUIRE(result != PTHREAD_CANCELED);
}

DEFINE(builds_while_cancelled)
{
    shared = gpu;
    run_to_its_end(build_while_cancelled, "#include \"a.h\"\n" SOURCE, NULL);
}

DEFINE(opens_while_cancelled)
{
    run_to_its_end(open_while_cancelled, "/nowhere/libOpenCL.so", NULL);
}

static void jump_from_callback(UNUSED cl_program program, UNUSED void *data)
{
    jump();
}

DEFINE(jumps_from_a_builds_callback)
{
    int state;
    shared = gpu;
    if (!sigsetjmp(way_out, 1))
        REQUIRE(build(SOURCE, REFUSED, jump_from_callback) && !"reached");
    CHECK(clFinish(gpu.queue));
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
    REQUIRE(state == PTHREAD_CANCEL_ENABLE);
}

static void *build_refused(void *source)
{
    printf("%d\n", build(source, REFUSED, NULL));
    return NULL;
}

DEFINE(is_refused_on_a_small_stack)
{
    _Alignas(4096) static char memory[BELOW + STACK];
    pthread_attr_t attributes;
    shared = gpu;
    memset(memory, PAINT, sizeof memory);
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, memory + BELOW, STACK) == 0);
    run_to_its_end(build_refused, "#include \"0.h\"\n" SOURCE, &attributes);
    for (size_t i = 0; i < BELOW; i++)
        REQUIRE(memory[i] == PAINT);
}

/* Captures */

static cl_kernel kernel_with_buffer(struct gpu gpu)
{
    shared = gpu;
    cl_kernel kernel = clCreateKernel(gpu_build(gpu, SOURCE), "k", NULL);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &(cl_mem){NEW_BUFFER(gpu, 8)}));
    return kernel;
}

DEFINE(jumps_out_of_captures)
{
    cl_kernel kernel = kernel_with_buffer(gpu);
    int descriptors = count_descriptors();
    for (volatile int round = 0; round < ROUNDS; round++) {
        meddle(round % 2 ? "clCreateBuffer" : "clEnqueueNDRangeKernel", jump);
        if (!sigsetjmp(way_out, 1))
            REQUIRE(launch(kernel, 1) && !"reached");
    }
    CHECK(launch(kernel, 1));
    REQUIRE(count_descriptors() == descriptors);
}

static pid_t child;

/* The child goes first, and so would finish the file, or remove it. */
static void fork_and_wait(void)
{
    int status;
    child = fork();
    REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
}

DEFINE(forks_in_a_capture)
{
    cl_kernel kernel = kernel_with_buffer(gpu);
    meddle("clCreateBuffer", fork_and_wait);
    CHECK(launch(kernel, 1));
    if (child == 0)
        _exit(0);
}

/* The reader of tinygrad's cache. Under a name like Python's, this program is run as that too. */

static void be_the_reader(void)
{
    int host;
    FILE *file = fopen("host", "r");
    REQUIRE(file && fread(&host, sizeof host, 1, file) == 1);
    kill(host, SIGUSR1);
    sleep(60);
}

DEFINE(jumps_out_of_a_recovery)
{
    FILE *file = fopen("host", "w");
    REQUIRE(file && fwrite(&(int){getpid()}, sizeof(int), 1, file) == 1 && fclose(file) == 0);
    shared = gpu;
    cl_program program =
        clCreateProgramWithBinary(gpu.context, 1, &gpu.device, &(size_t){4},
                                  &(const unsigned char *){(const void *)"code"}, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    int descriptors = count_descriptors();
    signal(SIGUSR1, jump_from_handler);
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (!sigsetjmp(way_out, 1))
            REQUIRE(launch(kernel, 1024) && !"reached");
    }
    CHECK(clFinish(gpu.queue));
    REQUIRE(count_descriptors() == descriptors);
}

/* Histories */

/* One line takes references and gives them back among the jumps, and only then begins to leak. */
DEFINE(leaks_after_jumps)
{
    static volatile long jumps;
    static volatile long takes;
    static volatile bool is_leaking; /* so that the compiler does not make two loops */
    cl_mem buffer = NEW_BUFFER(gpu, 8);
    signal(SIGALRM, jump_from_handler);
    sigsetjmp(way_out, 1);
    is_leaking = ++jumps > number;
    for (takes = 0; !is_leaking || takes < 20000; takes++) {
        CHECK(clRetainMemObject(buffer));
        if (!is_leaking && takes == 8)
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 20 + jumps % 97}, NULL);
        if (!is_leaking && takes > 0)
            CHECK(clReleaseMemObject(buffer));
    }
}

int main(UNUSED int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(builds_while_cancelled),       SCENARIO(opens_while_cancelled),
        SCENARIO(jumps_from_a_builds_callback), SCENARIO(is_refused_on_a_small_stack),
        SCENARIO(jumps_out_of_captures),        SCENARIO(forks_in_a_capture),
        SCENARIO(jumps_out_of_a_recovery),      SCENARIO(leaks_after_jumps),
    };
    if (arguments[1][0] == '-')
        be_the_reader();
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
