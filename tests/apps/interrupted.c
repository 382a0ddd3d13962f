/* Hosts that cancel, signal, jump, fork and switch stacks during GPU calls, on the null driver. */
#include "apps/support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define UNUSED __attribute__((unused))

enum {
    KEPT = 8,
    ROUNDS = 20
};

static struct gpu shared;
static cl_program program;
static cl_mem kept[KEPT];
static _Atomic bool should_stop;
static sigjmp_buf way_out;

/* It runs inside the driver's function of that name. See meddler.c. */
static void meddle(const char *function, void (*action)(void))
{
    void (*arm)(const char *, void (*)(void)) = dlsym(RTLD_DEFAULT, "meddler_arm");
    REQUIRE(arm);
    arm(function, action);
}

static void prepare(struct gpu gpu)
{
    shared = gpu;
    program =
        gpu_build(gpu, "#define ID get_local_id(0)\n__kernel void k(__global int *o) { *o = ID; }");
}

/* It must be repaired, by a variant that is compiled the first time. */
static void launch(cl_kernel kernel)
{
    size_t size = 1024;
    CHECK(clEnqueueNDRangeKernel(shared.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
}

static void launch_once(void)
{
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    launch(kernel);
    CHECK(clReleaseKernel(kernel));
}

/* The tests look for this one repair and this one leak. */
static void show_that_all_goes_on(void)
{
    launch_once();
    REQUIRE(NEW_BUFFER(shared, 77));
    CHECK(clReleaseProgram(program));
}

static void *run_thread(void *(*work)(void *), void *context)
{
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, NULL, work, context) == 0 && !pthread_join(thread, &result));
    return result;
}

static void handle(int number, void (*handler)(int), int flags)
{
    REQUIRE(!sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, 0));
}

static void set_timer(long microseconds)
{
    struct itimerval timer = {.it_value.tv_usec = microseconds};
    REQUIRE(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

static pthread_t start_without_signals(void *(*work)(void *))
{
    pthread_t thread;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return thread;
}

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0);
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

static void *churn(UNUSED void *context)
{
    while (!should_stop) {
        CHECK(clReleaseMemObject(NEW_BUFFER(shared, 8)));
        CHECK(clReleaseProgram(gpu_build(shared, "")));
    }
    return NULL;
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

/* Fork */

static volatile sig_atomic_t forks_left;
static volatile sig_atomic_t is_child;

/* The child returns to whatever was interrupted. */
static void fork_in_handler(UNUSED int number)
{
    KEEP_ERRNO;
    pid_t child = fork();
    is_child = child == 0;
    if (is_child)
        return;
    wait_for(child);
    if (--forks_left > 0)
        set_timer(200 + forks_left % 89);
}

DEFINE(forks_from_a_handler)
{
    prepare(gpu);
    pthread_t other = start_without_signals(churn);
    handle(SIGALRM, fork_in_handler, 0);
    forks_left = (sig_atomic_t)number;
    set_timer(100);
    while (forks_left > 0 && !is_child)
        CHECK(clReleaseMemObject(NEW_BUFFER(gpu, 1)));
    show_that_all_goes_on();
    if (is_child)
        _exit(0);
    should_stop = true;
    pthread_join(other, NULL);
}

static void fork_beside(void *(*work)(void *), long times)
{
    pthread_t other = start_without_signals(work);
    for (long i = 0; i < times; i++) {
        pid_t child = fork();
        if (child == 0) {
            show_that_all_goes_on();
            _exit(0);
        }
        wait_for(child);
    }
    should_stop = true;
    pthread_join(other, NULL);
    show_that_all_goes_on();
}

/* So many at once get past the allocator's cache for the thread, to its locks. */
static void *make_programs(UNUSED void *context)
{
    enum {
        AT_ONCE = 4000
    };
    static cl_program made[AT_ONCE];
    while (!should_stop) {
        for (size_t i = 0; i < AT_ONCE; i++)
            made[i] = gpu_build(shared, "");
        for (size_t i = 0; i < AT_ONCE; i++)
            CHECK(clReleaseProgram(made[i]));
    }
    return NULL;
}

DEFINE(forks_while_a_thread_allocates)
{
    prepare(gpu);
    fork_beside(make_programs, number);
}

static _Atomic bool is_flushing;

/* fflush(NULL) holds a lock that fork() takes after its handlers, as an interrupted malloc() does.
 */
static ssize_t write_and_call(UNUSED void *cookie, UNUSED const char *data, size_t size)
{
    is_flushing = true;
    usleep(200 * 1000);
    CHECK(clReleaseMemObject(kept[0]));
    return (ssize_t)size;
}

static void *flush_all(UNUSED void *context)
{
    fflush(NULL);
    return NULL;
}

DEFINE(forks_while_a_caller_holds_a_lock_of_the_c_library)
{
    prepare(gpu);
    kept[0] = NEW_BUFFER(gpu, 1);
    fputc('.', fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_and_call}));
    pthread_t flusher = start_without_signals(flush_all);
    while (!is_flushing)
        usleep(1000);
    pid_t child = fork();
    if (child > 0) {
        wait_for(child);
        pthread_join(flusher, NULL);
    }
    show_that_all_goes_on();
    if (child == 0)
        _exit(0);
}

static pthread_mutex_t hosts_own = PTHREAD_MUTEX_INITIALIZER;

static void lock_and_call(void)
{
    pthread_mutex_lock(&hosts_own);
    CHECK(clReleaseMemObject(NEW_BUFFER(shared, 1)));
}

static void unlock(void)
{
    pthread_mutex_unlock(&hosts_own);
}

static void *call_under_mutex(UNUSED void *context)
{
    while (!should_stop) {
        lock_and_call();
        usleep(100);
        CHECK(clReleaseMemObject(NEW_BUFFER(shared, 1)));
        unlock();
        usleep(10);
    }
    return NULL;
}

static void forks_with_a_mutex_of_its_own(void)
{
    pthread_atfork(lock_and_call, unlock, unlock);
    prepare(gpu_open());
    fork_beside(call_under_mutex, 30);
    gpu_close(shared);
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
        SCENARIO(jumps_out_and_exits),
        SCENARIO(jumps_at_random),
        SCENARIO(exits_at_random),
        SCENARIO(jumps_out_of_a_fold),
        SCENARIO(throws),
        SCENARIO(makes_ordinary_calls),
        SCENARIO(forks_from_a_handler),
        SCENARIO(forks_while_a_thread_allocates),
        SCENARIO(forks_while_a_caller_holds_a_lock_of_the_c_library),
        SCENARIO(switches_stacks_in_callbacks),
    };
    /* These two begin before the first GPU call. */
    if (strcmp(arguments[1], "is_cancelled_from_the_start") == 0)
        is_cancelled_from_the_start();
    else if (strcmp(arguments[1], "forks_with_a_mutex_of_its_own") == 0)
        forks_with_a_mutex_of_its_own();
    else
        run_scenario(scenarios, COUNT_OF(scenarios), arguments);
    return 0;
}
