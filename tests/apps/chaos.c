/*
 * Threads make objects, launch kernels and have them repaired, while the main thread cancels them,
 * signals them and forks. tests/e2e/chaos.py runs it, and checks the trace against its tallies.
 *
 *     chaos SEED SECONDS PERCENT_OF_A_CORE null|board
 *
 * The null driver allows everything, but runs no kernel. A simulated board gives results to check,
 * but PoCL itself survives neither a cancellation in its waits, nor calls from a handler or a
 * child.
 */
#include "apps/support.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    GROUP = 512,
    ITEMS = 2 * GROUP,
    SAMPLES = 20,
    HANG_SECONDS = 300
};

static int squared(int item)
{
    return item * item;
}

static int mirrored(int item)
{
    return GROUP - 1 - item % GROUP;
}

static struct job {
    const char *name;
    const char *source;
    int (*expected)(int item);
    cl_program program;
    _Atomic long launches;
} jobs[] = {
    {"resize", "kernel void resize(global int *o) { int i = get_global_id(0); o[i] = i * i; }",
     .expected = squared},
    {"rebuild",
     "kernel void rebuild(global int *o) { for (int i = get_local_id(0); i < 512; i += BLOCK) {"
     "int at = get_group_id(0) * 512 + i; o[at] = at * at; } }",
     .expected = squared},
    {"fold",
     "kernel void fold(global int *o) { local int t[512]; int l = get_local_id(0); t[l] = l;"
     "barrier(CLK_LOCAL_MEM_FENCE); o[get_global_id(0)] = t[511 - l]; }",
     .expected = mirrored},
};

static struct gpu shared;
static bool is_null;
static cl_mem lasting;
static _Atomic bool is_resting;
static _Atomic long buffers_made;
static _Atomic long signals_handled;
static _Atomic long rounds;
static long cancellations;
static long forks;

static void allow_cancel(bool is_allowed)
{
    pthread_setcancelstate(is_allowed ? PTHREAD_CANCEL_ENABLE : PTHREAD_CANCEL_DISABLE, NULL);
}

static cl_program build(struct job *job)
{
    cl_program program = clCreateProgramWithSource(shared.context, 1, &job->source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "-D BLOCK=512", NULL, NULL));
    return program;
}

struct held {
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
    cl_event event;
};

static void release_all(void *context)
{
    struct held *held = context;
    allow_cancel(is_null);
    REQUIRE(!held->event || clReleaseEvent(held->event) == CL_SUCCESS);
    REQUIRE(!held->buffer || clReleaseMemObject(held->buffer) == CL_SUCCESS);
    REQUIRE(!held->kernel || clReleaseKernel(held->kernel) == CL_SUCCESS);
    REQUIRE(!held->program || clReleaseProgram(held->program) == CL_SUCCESS);
    *held = (struct held){0};
}

static void check_result(const struct job *job, cl_mem buffer)
{
    int result[ITEMS];
    CHECK(clEnqueueReadBuffer(shared.queue, buffer, CL_TRUE, 0, sizeof result, result, 0, 0, 0));
    for (int item = 0; item < ITEMS; item++)
        REQUIRE(result[item] == job->expected(item));
}

/* A program of its own needs a repair of its own. */
static void do_job(struct job *job, bool has_own_program, struct held *held)
{
    static const int zeros[ITEMS];
    const size_t global = ITEMS;
    const size_t local = GROUP;
    allow_cancel(is_null);
    held->program = has_own_program ? build(job) : NULL;
    held->kernel = clCreateKernel(held->program ? held->program : job->program, job->name, NULL);
    allow_cancel(true);
    held->buffer =
        clCreateBuffer(shared.context, CL_MEM_COPY_HOST_PTR, sizeof zeros, (void *)zeros, NULL);
    buffers_made++;
    CHECK(clSetKernelArg(held->kernel, 0, sizeof(cl_mem), &held->buffer));
    CHECK(clEnqueueNDRangeKernel(shared.queue, held->kernel, 1, NULL, &global, &local, 0, NULL,
                                 &held->event));
    job->launches++;
    allow_cancel(is_null);
    CHECK(clFinish(shared.queue));
    if (!is_null)
        check_result(job, held->buffer);
}

static void *work(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    static PER_THREAD struct held held;
    pthread_cleanup_push(release_all, &held);
    for (;;) {
        struct job *job = &jobs[(size_t)rand_r(&seed) % COUNT_OF(jobs)];
        do_job(job, rand_r(&seed) % (is_null ? 20 : 200) == 0, &held);
        release_all(&held);
        rounds++;
        allow_cancel(true);
        while (is_resting)
            usleep(2000);
    }
    pthread_cleanup_pop(true);
    return NULL;
}

static void on_signal(__attribute__((unused)) int number)
{
    KEEP_ERRNO;
    /* Inside a sleep, glibc would cancel the handler anywhere, even between its two calls. */
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    signals_handled++;
    if (is_null && (clRetainMemObject(lasting) || clReleaseMemObject(lasting)))
        abort();
    pthread_setcancelstate(state, NULL);
}

/* The child's trace is its own, so its buffer must not show in the parent's totals. */
static void fork_a_child(void)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        struct held held = {0};
        alarm(HANG_SECONDS);
        if (is_null)
            do_job(&jobs[getpid() % 2], true, &held);
        char trace[64];
        snprintf(trace, sizeof trace, "%d.trace", getpid());
        _exit(is_null && unlink(trace) != 0);
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    forks++;
}

static double seconds_now(void)
{
    return (double)clock_ns() / 1e9;
}

static double cpu_seconds_of(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static double cpu_seconds(void)
{
    return cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN);
}

static void print_sample(double seconds)
{
    char pages[64];
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(pages, sizeof pages, file) && fclose(file) == 0);
    struct mallinfo2 heap = mallinfo2();
    printf("sample %.0f %ld %ld %ld %ld %ld %zu\n", seconds, rounds, forks, cancellations,
           signals_handled, strtol(strchr(pages, ' '), NULL, 10) * getpagesize(),
           heap.uordblks + heap.hblkhd);
    fflush(stdout);
}

static void start_worker(pthread_t *thread, unsigned *seed)
{
    REQUIRE(pthread_create(thread, NULL, work, (void *)(uintptr_t)rand_r(seed)) == 0);
}

static void stop_worker(pthread_t thread)
{
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    cancellations++;
}

static void wreak_havoc(unsigned seed, double seconds, double load)
{
    pthread_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        start_worker(&workers[i], &seed);
    double start = seconds_now();
    double cpu_at_start = cpu_seconds();
    for (int sample = 1; sample <= SAMPLES; usleep((unsigned)rand_r(&seed) % 500)) {
        alarm(HANG_SECONDS);
        double elapsed = seconds_now() - start;
        is_resting = cpu_seconds() - cpu_at_start > load * elapsed;
        pthread_t *victim = &workers[rand_r(&seed) % WORKERS];
        int choice = rand_r(&seed) % 100;
        /* On a busy machine a short run takes longer, instead of testing nothing. */
        bool has_done_enough = rounds >= sample && cancellations > 0 && signals_handled > 0;
        if (elapsed >= seconds * sample / SAMPLES && has_done_enough) {
            print_sample(elapsed);
            sample++;
        } else if (is_resting) {
            usleep(5000);
        } else if (choice < 10) {
            stop_worker(*victim);
            start_worker(victim, &seed);
        } else if (choice < 13 && !getenv("CHAOS_NO_FORK")) {
            fork_a_child();
        } else {
            pthread_kill(*victim, SIGUSR1);
        }
    }
    for (size_t i = 0; i < WORKERS; i++)
        stop_worker(workers[i]);
}

int main(int count, char **arguments)
{
    REQUIRE(count == 5);
    is_null = strcmp(arguments[4], "null") == 0;
    shared = gpu_open();
    lasting = NEW_BUFFER(shared, 1);
    buffers_made++;
    for (struct job *job = jobs; job < jobs + COUNT_OF(jobs); job++) {
        struct held held = {0};
        job->program = build(job);
        do_job(job, true, &held); /* which fills the compilers' caches before the clock starts */
        release_all(&held);
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    wreak_havoc((unsigned)strtoul(arguments[1], NULL, 10), strtod(arguments[2], NULL),
                strtod(arguments[3], NULL) / 100);
    for (struct job *job = jobs; job < jobs + COUNT_OF(jobs); job++) {
        printf("total %s %ld\n", job->name, job->launches);
        CHECK(clReleaseProgram(job->program));
    }
    printf("total buffers %ld\n", buffers_made);
    CHECK(clReleaseMemObject(lasting));
    gpu_close(shared);
    return 0;
}
