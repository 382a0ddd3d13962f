/*
 * long_run SCENARIO COUNT [faults | legal]: does one thing COUNT times on the null driver, each
 * time a little differently, and releases everything. It prints what that cost as JSON. Afterwards
 * it can commit some faults, or time a legal launch.
 */
#include "apps/support.h"
#include "drivers/fake_cuda.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#define BLIND "{ o[get_global_id(0)] = %ld; }\n"
#define IDS "{ o[get_global_id(0)] = get_local_id(0) + %ld; }\n"
#define PEERS "{ barrier(1); o[get_global_id(0)] = %ld; }\n"
#define UNKNOWN "{ o[get_global_id(0)] = unknown(%ld); }\n"
#define KERNEL "kernel void k%ld(global int *o) "

enum {
    LEGAL = 64,
    TOO_LARGE = 512,
    TEXT = 200,
};

static long count;
static _Atomic long refused;
static cl_program lasting_program;
static cl_kernel lasting_kernel;

static long resident_kib(void)
{
    char line[TEXT];
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return strtol(strchr(line, ' '), NULL, 10) * (getpagesize() / 1024);
}

/* Unlike getrusage(), this does not count the process that started the program. */
static long peak_kib(void)
{
    char line[TEXT] = "";
    FILE *file = fopen("/proc/self/status", "r");
    while (file && !starts_with(line, "VmHWM:"))
        REQUIRE(fgets(line, sizeof line, file));
    REQUIRE(file && fclose(file) == 0);
    return strtol(line + strlen("VmHWM:"), NULL, 10);
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void launch(struct gpu gpu, cl_kernel kernel, size_t width, size_t height)
{
    const size_t size[] = {width, height};
    refused += clEnqueueNDRangeKernel(gpu.queue, kernel, 2, NULL, size, size, 0, NULL, NULL) != 0;
}

static cl_kernel kernel_of(cl_program program, long number)
{
    char name[TEXT];
    snprintf(name, sizeof name, "k%ld", number);
    return clCreateKernel(program, name, NULL);
}

static void launch_once(struct gpu gpu, cl_program program, long number, size_t width)
{
    cl_kernel kernel = kernel_of(program, number);
    launch(gpu, kernel, width, 1);
    CHECK(clReleaseKernel(kernel));
}

static void run_program(struct gpu gpu, const char *source, const char *options, long kernel,
                        size_t width)
{
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    launch_once(gpu, program, kernel, width);
    CHECK(clReleaseProgram(program));
}

/* A scenario with a new program for each step. */
#define DEFINE_PROGRAMS(name, kernel, body, width)                    \
    DEFINE(name)                                                      \
    {                                                                 \
        char source[TEXT];                                            \
        snprintf(source, sizeof source, KERNEL body, kernel, number); \
        run_program(gpu, source, "", kernel, width);                  \
    }

DEFINE_PROGRAMS(sources, 0L, BLIND, TOO_LARGE)
DEFINE_PROGRAMS(names, number, BLIND, LEGAL)
DEFINE_PROGRAMS(failures, number, UNKNOWN, TOO_LARGE)
DEFINE_PROGRAMS(folded_programs, 0L, PEERS, TOO_LARGE)

DEFINE(options)
{
    char text[TEXT];
    snprintf(text, sizeof text, "-D ROWS=%ld", number);
    run_program(gpu, "kernel void k0(void) {}", text, 0, LEGAL);
}

/* A scenario with one program of `kernels` kernels, which is built at the first step. */
#define DEFINE_LASTING(name, kernels, body, step)                             \
    DEFINE(name)                                                              \
    {                                                                         \
        if (number == 0) {                                                    \
            char *source = calloc((size_t)(kernels), TEXT);                   \
            REQUIRE(source);                                                  \
            for (long i = 0, length = 0; i < (kernels); i++)                  \
                length += snprintf(source + length, TEXT, KERNEL body, i, i); \
            lasting_program = gpu_build(gpu, source);                         \
            lasting_kernel = kernel_of(lasting_program, 0);                   \
            free(source);                                                     \
        }                                                                     \
        step;                                                                 \
    }

#define NEXT_SIZE launch(gpu, lasting_kernel, 300 + (size_t)number % 300, 1 + (size_t)number / 300)
#define NEXT_KERNEL launch_once(gpu, lasting_program, number, TOO_LARGE)

DEFINE_LASTING(resized_sizes, 1, BLIND, NEXT_SIZE)
DEFINE_LASTING(virtualised_sizes, 1, IDS, NEXT_SIZE)
DEFINE_LASTING(refused_sizes, 1, UNKNOWN, NEXT_SIZE)
DEFINE_LASTING(resized_kernels, count, BLIND, NEXT_KERNEL)
DEFINE_LASTING(virtualised_kernels, count, IDS, NEXT_KERNEL)
DEFINE_LASTING(folded_kernels, count, PEERS, NEXT_KERNEL)

/* One kernel of COUNT bytes, whose last statement decides its repair. */
DEFINE(bytes)
{
    static const char statement[] = "o[get_global_id(0)] += 1234567;\n";
    static const char ending[] = "o[get_global_id(0)] += get_local_id(0); }";
    if (number > 0)
        return;
    char *source = malloc((size_t)count + 1);
    REQUIRE(source);
    char *last = source + count - strlen(ending);
    char *at = stpcpy(source, "kernel void k0(global int *o) {");
    while (at + sizeof statement < last)
        at = stpcpy(at, statement);
    memset(at, ' ', (size_t)(last - at));
    memcpy(last, ending, sizeof ending);
    lasting_program = gpu_build(gpu, source);
    free(source);
    launch_once(gpu, lasting_program, 0, TOO_LARGE);
}

/* Each bit of `path` chooses one of two lines, so each path is a stack of its own. */
NOT_INLINED static void branch(struct gpu gpu, long path)
{
    static volatile int taken;
    if (path == 0) {
        CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 1)));
    } else if (path % 2) {
        branch(gpu, path / 2);
        taken = 1;
    } else {
        branch(gpu, path / 2);
        taken = !taken;
    }
}

DEFINE(sites)
{
    branch(gpu, number | 1L << 20);
}

static void *use_a_buffer(void *gpu)
{
    CHECK(clReleaseMemObject(NEW_BUFFER(*(struct gpu *)gpu, 1)));
    return NULL;
}

DEFINE(threads)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, use_a_buffer, &gpu) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

static void *launch_many_sizes(void *gpu)
{
    cl_kernel kernel = kernel_of(lasting_program, 0);
    for (size_t i = 0; i < 600; i++)
        launch(*(struct gpu *)gpu, kernel, 300 + i % 300, 1);
    CHECK(clReleaseKernel(kernel));
    return NULL;
}

static void launch_in_threads(struct gpu gpu)
{
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, launch_many_sizes, &gpu) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

DEFINE_LASTING(shared_sizes, 1, IDS, launch_in_threads(gpu))

/* The fake driver's handle for a function is a copy of its name. Each is reused only much later. */
DEFINE(cuda_names)
{
    static void *functions[40000];
    static void *driver;
    char name[TEXT];
    void *module;
    void **function = &functions[(size_t)number % COUNT_OF(functions)];
#define CUDA(name) ((__typeof__(&(name)))dlsym(driver, #name))
    static __typeof__(&cuModuleLoadData) load;
    static __typeof__(&cuModuleGetFunction) find;
    static __typeof__(&cuLaunchKernel) start;
    static __typeof__(&cuModuleUnload) unload;
    if (!driver) {
        driver = dlopen("libcuda.so.1", RTLD_NOW);
        REQUIRE(driver);
        load = CUDA(cuModuleLoadData);
        find = CUDA(cuModuleGetFunction);
        start = CUDA(cuLaunchKernel);
        unload = CUDA(cuModuleUnload);
    }
    free(*function);
    snprintf(name, sizeof name, "k%ld", number);
    CHECK(load(&module, ""));
    CHECK(find(function, module, name));
    CHECK(start(*function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    CHECK(unload(module));
}

static void commit_faults(struct gpu gpu)
{
    for (int i = 0; i < 100; i++)
        REQUIRE(NEW_BUFFER(gpu, 1000)); /* at: late_leak */
    run_program(gpu, "kernel void k0(void) { unknown(); }", "", 0, TOO_LARGE);
    cl_int status = clGetDeviceInfo(gpu.device, 1, 0, NULL, NULL); /* at: late_call */
    REQUIRE(status != CL_SUCCESS);
}

/* The least of several rounds. 0 if there is no lasting kernel. */
static double legal_launch_ns(struct gpu gpu)
{
    const int launches = 1000;
    double least = lasting_kernel ? 1 : 0;
    for (int round = 0; lasting_kernel && round < 10; round++) {
        double start = cpu_seconds();
        for (int i = 0; i < launches; i++)
            launch(gpu, lasting_kernel, LEGAL, 1);
        least = MIN(least, cpu_seconds() - start);
    }
    return least / launches * 1e9;
}

int main(int argument_count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(sources),
        SCENARIO(names),
        SCENARIO(failures),
        SCENARIO(folded_programs),
        SCENARIO(options),
        SCENARIO(resized_sizes),
        SCENARIO(virtualised_sizes),
        SCENARIO(refused_sizes),
        SCENARIO(resized_kernels),
        SCENARIO(virtualised_kernels),
        SCENARIO(folded_kernels),
        SCENARIO(bytes),
        SCENARIO(sites),
        SCENARIO(threads),
        SCENARIO(shared_sizes),
        SCENARIO(cuda_names),
    };
    REQUIRE(argument_count > 2);
    const struct scenario *scenario = find_scenario(scenarios, COUNT_OF(scenarios), arguments[1]);
    const char *extra = argument_count > 3 ? arguments[3] : "";
    count = strtol(arguments[2], NULL, 10);
    struct gpu gpu = gpu_open();
    long before = resident_kib();
    long halfway = before;
    for (long i = 0; i < count; i++) {
        scenario->run(gpu, i);
        halfway = i == count / 2 ? resident_kib() : halfway;
    }
    long after = resident_kib();
    if (strcmp(extra, "faults") == 0)
        commit_faults(gpu);
    printf("{\"refused\": %ld, \"kib\": %ld, \"second_half_kib\": %ld, \"peak_kib\": %ld, ",
           (long)refused, after - before, after - halfway, peak_kib() - before);
    printf("\"legal_launch_ns\": %.0f, ", strcmp(extra, "legal") == 0 ? legal_launch_ns(gpu) : 0);
    if (lasting_kernel)
        CHECK(clReleaseKernel(lasting_kernel));
    if (lasting_program)
        CHECK(clReleaseProgram(lasting_program));
    printf("\"released_kib\": %ld}\n", resident_kib() - before);
    gpu_close(gpu);
    return 0;
}
