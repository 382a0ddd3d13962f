/* Hosts that fork during GPU calls, on the null driver. */
#include "apps/interruptions.h"

#include <sys/wait.h>
#include <unistd.h>

static void wait_for(pid_t child)
{
    int status;
    REQUIRE(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0);
}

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

static cl_mem kept;
static _Atomic bool is_flushing;

/* fflush(NULL) holds a lock that fork() takes after its handlers, as an interrupted malloc() does.
 */
static ssize_t write_and_call(UNUSED void *cookie, UNUSED const char *data, size_t size)
{
    is_flushing = true;
    usleep(200 * 1000);
    CHECK(clReleaseMemObject(kept));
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
    kept = NEW_BUFFER(gpu, 1);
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

int main(UNUSED int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        SCENARIO(forks_from_a_handler),
        SCENARIO(forks_while_a_thread_allocates),
        SCENARIO(forks_while_a_caller_holds_a_lock_of_the_c_library),
    };
    /* This one begins before the first GPU call. */
    if (strcmp(arguments[1], "forks_with_a_mutex_of_its_own") == 0)
        forks_with_a_mutex_of_its_own();
    else
        run_scenario(scenarios, COUNT_OF(scenarios), arguments);
    return 0;
}
