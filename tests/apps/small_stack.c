/*
 * small_stack thread|coroutine|carved FILE.cl [built]
 *
 * On 16 KiB of stack, makes its first GPU call, builds the kernel k, launches it with groups of
 * 512, and has a call fail. It prints the launch's status, the results, and the bytes of stack
 * used. With "built", only the launch and what follows are on that stack: a real compiler needs
 * more.
 */
#include "apps/support.h"

#include <pthread.h>
#include <ucontext.h>

enum {
    STACK = 16 * 1024,
    BELOW = 256 * 1024,
    PAINT = 0x5A,
    ITEMS = 1024,
};

static char source[1024 * 1024];
static struct gpu gpu;
static cl_kernel kernel;
static cl_mem buffer;
static cl_int status;
static cl_uint results[ITEMS];

static void build(void)
{
    gpu = gpu_open();
    kernel = clCreateKernel(gpu_build(gpu, source), "k", NULL);
    buffer = NEW_BUFFER(gpu, sizeof results); /* at: buffer */
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
}

static void work(void)
{
    if (!kernel)
        build();
    status = clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){512}, 0,
                                    NULL, NULL);
    CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 1)));
    REQUIRE(clRetainMemObject(NULL) != CL_SUCCESS); /* at: failure */
}

static void *work_in_thread(void *unused)
{
    work();
    return unused;
}

static void run_thread(char *stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstack(&attributes, stack, STACK) == 0);
    REQUIRE(pthread_create(&thread, &attributes, work_in_thread, NULL) == 0);
    pthread_join(thread, NULL);
}

static void run_coroutine(char *stack)
{
    static ucontext_t scheduler;
    static ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, work, 0);
    swapcontext(&scheduler, &coroutine);
}

int main(int count, char **arguments)
{
    _Alignas(4096) static char apart[BELOW + STACK];
    char carved[BELOW + STACK];
    FILE *file = count > 2 ? fopen(arguments[2], "r") : NULL;
    REQUIRE(file && fread(source, 1, sizeof source - 1, file) > 0 && fclose(file) == 0);
    if (count > 3)
        build();

    /* Paint, and not a guard page, shows an overflow: a large frame could step over a guard. */
    char *memory = strcmp(arguments[1], "carved") == 0 ? carved : apart;
    memset(memory, PAINT, BELOW + STACK);
    (strcmp(arguments[1], "thread") == 0 ? run_thread : run_coroutine)(memory + BELOW);
    size_t untouched = 0;
    while (memory[untouched] == PAINT)
        untouched++;

    CHECK(
        clEnqueueReadBuffer(gpu.queue, buffer, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    uint64_t sum = 0;
    for (size_t i = 0; i < ITEMS; i++)
        sum += (i + 1) * results[i];
    printf("%d %llu %zu\n", status, (unsigned long long)sum, BELOW + STACK - untouched);
    return 0;
}
