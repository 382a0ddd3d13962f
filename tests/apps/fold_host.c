/*
 * fold_host HABIT[=NUMBER]...
 *
 * Takes up the habits in turn. "launch" and its kin launch a kernel that must be folded, and print
 * the status. It builds for every architecture, against the null driver.
 */
#include "apps/support.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct gpu the_gpu;
static _Atomic int child_signals;
static _Atomic int kernels_made;
static _Atomic bool is_ending;
static cl_kernel kernel;

/* Each is different, so that the cache does not answer for the tool. */
static cl_kernel new_kernel(void)
{
    char source[200];
    snprintf(source, sizeof source,
             "kernel void k(global int *o) { o[get_local_id(0)] = %d; barrier(2); *o += 1; }",
             kernels_made++);
    return clCreateKernel(gpu_build(the_gpu, source), "k", NULL);
}

static void *launch_kernel(void *launched)
{
    const size_t size = 512;
    printf("%d\n",
           clEnqueueNDRangeKernel(the_gpu.queue, launched, 1, NULL, &size, &size, 0, NULL, NULL));
    return NULL;
}

DEFINE(launch)
{
    launch_kernel(kernel);
}

DEFINE(launch_on_threads)
{
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, launch_kernel, new_kernel()) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

static void count_signal(int number)
{
    child_signals += number == SIGCHLD;
}

DEFINE(count_children)
{
    signal(SIGCHLD, count_signal);
}

DEFINE(ignore_children)
{
    signal(SIGCHLD, SIG_IGN);
}

DEFINE(adopt_orphans)
{
    REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
}

DEFINE(have_no_child)
{
    REQUIRE(child_signals == 0);
    REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

DEFINE(leave_a_zombie)
{
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    REQUIRE(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
}

DEFINE(reap_the_zombie)
{
    int status;
    REQUIRE(wait(&status) > 0 && WEXITSTATUS(status) == 7);
}

/* Each child keeps whatever descriptors it was forked with, until the host ends. */
static void *fork_workers(void *unused)
{
    for (int count = 0; count < 100 && !is_ending; count++) {
        pid_t host = getpid();
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            if (getppid() == host)
                pause();
            _exit(0);
        }
    }
    while (!is_ending)
        usleep(10000);
    return unused;
}

DEFINE(keep_forking)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, fork_workers, NULL) == 0 && pthread_detach(thread) == 0);
}

DEFINE(hold_files)
{
    REQUIRE(open("held", O_CREAT | O_WRONLY, 0600) >= 0);
    REQUIRE(open("held", O_WRONLY | O_CLOEXEC) >= 0);
}

static void print_signal(int number)
{
    (void)number;
    if (write(STDOUT_FILENO, "handled\n", 8) != 8)
        abort();
}

static void replace_program(int number)
{
    (void)number;
    execl("/bin/cat", "cat", NULL);
}

DEFINE(handle_signals)
{
    signal(SIGUSR1, print_signal);
    signal(SIGUSR2, replace_program);
}

DEFINE(limit_descriptors)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = (rlim_t)number;
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static void filter(long call, unsigned action)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, (unsigned)call, 0, 1),
        BPF_STMT(BPF_RET, action),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(code), code}) == 0);
}

/* As in a container with an old profile. */
DEFINE(forbid_close_range)
{
    filter(SYS_close_range, SECCOMP_RET_ERRNO | EPERM);
}

DEFINE(forbid_processes)
{
    filter(SYS_clone, SECCOMP_RET_ERRNO | EPERM);
}

DEFINE(die_of_processes)
{
    filter(SYS_clone, SECCOMP_RET_KILL_PROCESS);
}

DEFINE(die_of_exec)
{
    filter(SYS_execve, SECCOMP_RET_KILL_THREAD);
}

static void *launch_under_a_filter(void *error)
{
    filter(SYS_clone, SECCOMP_RET_ERRNO | (unsigned)*(long *)error);
    return launch_kernel(kernel);
}

/* A filter ends with its thread. */
DEFINE(launch_while_clone_fails)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, launch_under_a_filter, &number) == 0);
    pthread_join(thread, NULL);
}

int main(int count, char **arguments)
{
    static const struct scenario habits[] = {
        SCENARIO(launch),
        SCENARIO(launch_on_threads),
        SCENARIO(count_children),
        SCENARIO(ignore_children),
        SCENARIO(adopt_orphans),
        SCENARIO(have_no_child),
        SCENARIO(leave_a_zombie),
        SCENARIO(reap_the_zombie),
        SCENARIO(keep_forking),
        SCENARIO(hold_files),
        SCENARIO(handle_signals),
        SCENARIO(limit_descriptors),
        SCENARIO(forbid_processes),
        SCENARIO(forbid_close_range),
        SCENARIO(die_of_processes),
        SCENARIO(die_of_exec),
        SCENARIO(launch_while_clone_fails),
    };
    setbuf(stdout, NULL);
    the_gpu = gpu_open();
    kernel = new_kernel();
    for (int i = 1; i < count; i++) {
        char *number = strchrnul(arguments[i], '=');
        long value = *number ? strtol(number + 1, NULL, 10) : 0;
        *number = '\0';
        find_scenario(habits, COUNT_OF(habits), arguments[i])->run(the_gpu, value);
    }
    is_ending = true;
    return 0;
}
