/* Hosts that cancel, signal, jump and switch stacks during GPU calls, on the null driver. */
#include "apps/interruptions.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    KEPT = 8,
    ROUNDS = 20
};

static cl_mem kept[KEPT];
static sigjmp_buf way_out;

/* It runs inside the driver's function of that name. See meddler.c. */
static void meddle(const char *function, void (*action)(void))
{
    void (*arm)(const char *, void (*)(void)) = dlsym(RTLD_DEFAULT, "meddler_arm");
    REQUIRE(arm);
    arm(function, action);
}

static void *run_thread(void *(*work)(void *), void *context)
{
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, NULL, work, context) == 0 && !pthread_join(thread, &result));
    return result;
}

/* Cancellation */

static void cancel_self(void)
{
    pthread_cancel(pthread_self());
    pthread_testcancel();
}

static void *work_while_cancelled(void *has_finished)
{
    pthread_cancel(pthread_self());
    prepare(gpu_open());
    for (int i = 0; i < 2000; i++) { /* so that the trace must grow */
        char name[64];
        snprintf(name, sizeof name, "a_kernel_with_a_rather_long_name_%d", i);
        cl_kernel kernel = clCreateKernel(program, name, NULL);
        CHECK(clEnqueueTask(shared.queue, kernel, 0, NULL, NULL));
        CHECK(clReleaseKernel(kernel));
    }
    launch_once();
    *(bool *)has_finished = true;
    pthread_testcancel();
    return NULL;
}

static void is_cancelled_from_the_start(void)
{
    bool has_finished = false;
    REQUIRE(run_thread(work_while_cancelled, &has_finished) == PTHREAD_CANCELED && has_finished);
    show_that_all_goes_on();
    gpu_close(shared);
}

static void *allocate(UNUSED void *context)
{
    return NEW_BUFFER(shared, 600);
}

/* The test sets a budget with room for one such buffer. */
DEFINE(is_cancelled_in_the_driver)
{
    prepare(gpu);
    for (int round = 0; round < ROUNDS; round++) {
        meddle("clCreateBuffer", cancel_self);
        REQUIRE(run_thread(allocate, NULL) == PTHREAD_CANCELED);
    }
    CHECK(clReleaseMemObject(allocate(NULL)));
    show_that_all_goes_on();
}

static void *launch_then_test(void *has_finished)
{
    launch_once();
    *(bool *)has_finished = true;
    pthread_testcancel();
    return NULL;
}

DEFINE(is_cancelled_in_a_repair)
{
    bool has_finished = false;
    prepare(gpu);
    meddle("clBuildProgram", cancel_self);
    REQUIRE(run_thread(launch_then_test, &has_finished) == PTHREAD_CANCELED && has_finished);
    show_that_all_goes_on();
}

static void *launch_in_thread(void *kernel)
{
    launch(kernel);
    return NULL;
}

DEFINE(is_cancelled_in_a_launch)
{
    prepare(gpu);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    for (int round = 0; round < ROUNDS; round++) {
        meddle("clEnqueueNDRangeKernel", cancel_self);
        REQUIRE(run_thread(launch_in_thread, kernel) == PTHREAD_CANCELED);
    }
    REQUIRE(dup(STDERR_FILENO) == lowest_free);
    CHECK(clReleaseKernel(kernel));
    show_that_all_goes_on();
}

static void run_action(UNUSED cl_mem buffer, void *action)
{
    ((void (*)(void))action)();
}

static void *release_with_callback(void *action)
{
    cl_mem buffer = NEW_BUFFER(shared, 600);
    CHECK(clSetMemObjectDestructorCallback(buffer, run_action, action));
    CHECK(clReleaseMemObject(buffer));
    return NULL;
}

DEFINE(is_cancelled_in_a_callback)
{
    prepare(gpu);
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(run_thread(release_with_callback, cancel_self) == PTHREAD_CANCELED);
    show_that_all_goes_on();
}

/* Signals and jumps */

static void keep_buffers(void)
{
    for (size_t i = 0; i < KEPT; i++)
        kept[i] = NEW_BUFFER(shared, 1000);
}

static void release_kept(void)
{
    for (size_t i = 0; i < KEPT; i++)
        CHECK(clReleaseMemObject(kept[i]));
}

static void raise_signal(void)
{
    raise(SIGUSR1);
}

static void clean_up_and_exit(UNUSED int number)
{
    release_kept();
    show_that_all_goes_on();
    gpu_close(shared);
    exit(0);
}

/* With `number`, the handler runs on a stack that lies above the interrupted call. */
DEFINE(exits_from_a_handler)
{
    char other_stack[128 * 1024];
    REQUIRE(!sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL));
    prepare(gpu);
    keep_buffers();
    handle(SIGUSR1, clean_up_and_exit, number ? SA_ONSTACK : 0);
    meddle("clFinish", raise_signal);
    clFinish(gpu.queue);
    REQUIRE(!"reached");
}

static void jump_out(UNUSED int number)
{
    siglongjmp(way_out, 1);
}

/* The array leaves the abandoned frame as it was, and puts the next call beneath it. */
NOT_INLINED static void go_on_deeper(void)
{
    char untouched[32 * 1024];
    __asm__ volatile("" : : "r"(untouched) : "memory");
    CHECK(clReleaseMemObject(allocate(NULL)));
    show_that_all_goes_on();
    __asm__ volatile("" : : "r"(untouched) : "memory");
}

DEFINE(jumps_out_of_the_driver)
{
    prepare(gpu);
    handle(SIGUSR1, jump_out, 0);
    for (volatile int round = 0; round < ROUNDS; round++) {
        meddle("clCreateBuffer", raise_signal);
        if (!sigsetjmp(way_out, 1))
            REQUIRE(allocate(NULL) && !"reached");
    }
    go_on_deeper();
}

DEFINE(jumps_out_of_a_repair)
{
    int state;
    prepare(gpu);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    handle(SIGUSR1, jump_out, 0);
    meddle("clBuildProgram", raise_signal);
    if (!sigsetjmp(way_out, 1)) {
        launch(kernel);
        REQUIRE(!"reached");
    }
    go_on_deeper();
    REQUIRE(!pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state) &&
            state == PTHREAD_CANCEL_ENABLE);
    CHECK(clReleaseKernel(kernel));
}

static volatile bool has_driver_gone_on;

static void raise_signal_and_go_on(void)
{
    raise_signal();
    has_driver_gone_on = true;
}

/* The program only launches. A jump out of the driver's allocator would leave that locked. */
DEFINE(jumps_as_a_variant_kernel_is_made)
{
    prepare(gpu);
    launch_once();
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    handle(SIGUSR1, jump_out, 0);
    meddle("clCreateKernel", raise_signal_and_go_on);
    if (!sigsetjmp(way_out, 1)) {
        launch(kernel);
        REQUIRE(!"reached");
    }
    REQUIRE(has_driver_gone_on);
    go_on_deeper();
    CHECK(clReleaseKernel(kernel));
}

DEFINE(jumps_out_and_exits)
{
    handle(SIGUSR1, jump_out, 0);
    meddle("clFinish", raise_signal);
    if (!sigsetjmp(way_out, 1))
        clFinish(gpu.queue);
    exit(1);
}

/* The driver's reference counts are safe to cut. Its creations are not, and so are left out. */
static void use(cl_kernel kernel)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &kept[0]));
    CHECK(clRetainMemObject(kept[0]));
    launch(kernel);
    CHECK(clReleaseMemObject(kept[0]));
}

DEFINE(jumps_at_random)
{
    static volatile long jumps;
    prepare(gpu);
    kept[0] = NEW_BUFFER(gpu, 1000);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    use(kernel);
    pthread_t other = start_without_signals(churn);
    handle(SIGALRM, jump_out, 0);
    sigsetjmp(way_out, 1);
    if (++jumps <= number) {
        set_timer(20 + jumps % 97);
        for (;;)
            use(kernel);
    }
    show_that_all_goes_on();
    should_stop = true;
    pthread_join(other, NULL);
}

static pthread_t worker;

static void join_and_release(void)
{
    should_stop = true;
    pthread_join(worker, NULL);
    release_kept();
}

static void just_exit(UNUSED int number)
{
    exit(0);
}

DEFINE(exits_at_random)
{
    shared = gpu;
    keep_buffers();
    worker = start_without_signals(churn);
    atexit(join_and_release);
    handle(SIGALRM, just_exit, 0);
    set_timer(number);
    for (;;)
        CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 1)));
}

/* Exceptions */

static void *from_thrower(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    REQUIRE(function);
    return function;
}

static void throw_now(void)
{
    ((void (*)(void))from_thrower("thrower_throw"))();
}

static void expect_exception(void (*action)(void))
{
    REQUIRE(((bool (*)(void (*)(void)))from_thrower("thrower_catch"))(action));
}

static cl_kernel thrown_from;

static void throw_in_the_driver(void)
{
    meddle("clCreateBuffer", throw_now);
    allocate(NULL);
}

static void throw_in_a_callback(void)
{
    release_with_callback(throw_now);
}

static void throw_in_a_repair(void)
{
    meddle("clBuildProgram", throw_now);
    launch(thrown_from);
}

/* Each repair that is cut short has to be made again, under the lock that the last one held. */
DEFINE(throws)
{
    static void (*const places[])(void) = {throw_in_the_driver, throw_in_a_callback,
                                           throw_in_a_repair};
    prepare(gpu);
    thrown_from = clCreateKernel(program, "k", NULL);
    for (int round = 0; round < ROUNDS; round++)
        expect_exception(places[number]);
    go_on_deeper();
    CHECK(clReleaseKernel(thrown_from));
}

/* The cost of holding signals back */

DEFINE(makes_ordinary_calls)
{
    const size_t size = 1;
    const _Atomic long *changes = dlsym(RTLD_DEFAULT, "meddler_mask_changes");
    prepare(gpu);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    long before = *changes;
    for (long i = 0; i < number; i++) {
        cl_event event;
        cl_mem buffer = NEW_BUFFER(gpu, 1);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
        CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &size, &size, 0, NULL, &event));
        CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
        CHECK(clReleaseMemObject(buffer));
    }
    printf("%ld\n", *changes - before);
}

/* The fold tool, for which the test gives a script that signals the process in the file "host" */

static cl_kernel kernel_to_fold(struct gpu gpu)
{
    FILE *file = fopen("host", "w");
    REQUIRE(file && fprintf(file, "%d", getpid()) > 0 && fclose(file) == 0);
    shared = gpu;
    program = gpu_build(gpu, "kernel void k(global int *o) { local int t[1024];"
                             "t[get_local_id(0)] = 1; barrier(1); *o = t[9]; }");
    return clCreateKernel(program, "k", NULL);
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(0);
    close(descriptor);
    return descriptor;
}

DEFINE(jumps_out_of_a_fold)
{
    cl_kernel kernel = kernel_to_fold(gpu);
    int descriptor = lowest_free_descriptor();
    handle(SIGUSR1, jump_out, 0);
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (!sigsetjmp(way_out, 1)) {
            launch(kernel);
            REQUIRE(!"reached");
        }
    }
    CHECK(clReleaseKernel(kernel));
    for (int next = descriptor; next < descriptor + 2 * ROUNDS; next++)
        REQUIRE(close(next) != 0);
    CHECK(clReleaseProgram(program));
}

/* Coroutines */

static ucontext_t scheduler;
static ucontext_t coroutines[2];
static size_t running;

static void yield(void)
{
    swapcontext(&coroutines[running], &scheduler);
}

static void be_a_coroutine(void)
{
    release_with_callback(yield);
    launch_once();
}

static void *resume(void *number)
{
    running = (size_t)number;
    swapcontext(&scheduler, &coroutines[running]);
    return NULL;
}

/* Both stop inside a callback. The first then ends first, on another thread, and its stack goes. */
DEFINE(switches_stacks_in_callbacks)
{
    enum {
        STACK_SIZE = 256 * 1024
    };
    prepare(gpu);
    for (size_t i = 0; i < COUNT_OF(coroutines); i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
        coroutines[i].uc_link = &scheduler;
        makecontext(&coroutines[i], be_a_coroutine, 0);
        resume((void *)i);
    }
    launch_once();
    run_thread(resume, (void *)0);
    free(coroutines[0].uc_stack.ss_sp);
    resume((void *)1);
    show_that_all_goes_on();
}

int main(UNUSED int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(is_cancelled_in_the_driver),
        SCENARIO(is_cancelled_in_a_repair),
        SCENARIO(is_cancelled_in_a_launch),
        SCENARIO(is_cancelled_in_a_callback),
        SCENARIO(exits_from_a_handler),
        SCENARIO(jumps_out_of_the_driver),
        SCENARIO(jumps_out_of_a_repair),
        SCENARIO(jumps_as_a_variant_kernel_is_made),
        SCENARIO(jumps_out_and_exits),
        SCENARIO(jumps_at_random),
        SCENARIO(exits_at_random),
        SCENARIO(jumps_out_of_a_fold),
        SCENARIO(throws),
        SCENARIO(makes_ordinary_calls),
        SCENARIO(switches_stacks_in_callbacks),
    };
    /* This one begins before the first GPU call. */
    if (strcmp(arguments[1], "is_cancelled_from_the_start") == 0)
        is_cancelled_from_the_start();
    else
        run_scenario(scenarios, COUNT_OF(scenarios), arguments);
    return 0;
}
