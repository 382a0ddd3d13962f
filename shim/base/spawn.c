/*
 * exec() makes any child one that raises SIGCHLD and that the host's wait() can reap. So our child
 * is a go-between that never execs and has no exit signal, and the helper is its child. The
 * go-between shares our memory, which avoids fork() and its handlers. It closes the host's
 * descriptors, starts the helper and leaves. Where the host would adopt the orphan, as the first
 * process of a container does, it stays until the helper ends.
 *
 * The helper holds one end of a pipe, the lifeline, and the host the other. The kernel kills the
 * helper and its children when the host's end closes, at any kind of exit and at exec(). A signal
 * on the parent's death would follow the thread instead of the process, and miss the children.
 *
 * Signals are blocked only while the helper starts. The wait for its answer is a plain poll().
 */
#include "base/spawn.h"

#include "base/files.h"
#include "base/go_between.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MS = 100,
    READ_STEP = 64 * 1024,
};

struct helper {
    struct spawn_request *request;
    pid_t host;
    pid_t go_between; /* 0 once it has been reaped */
    int output;
    int lifeline;
    uint64_t deadline_ns;
};

static int open_scratch_file(void)
{
    int descriptor = (int)syscall(SYS_memfd_create, "gpushim", 1U /* close on exec */);
    if (descriptor >= 0)
        return descriptor;
    SCOPED_TEXT(path);
    const char *folder = secure_getenv("TMPDIR");
    text_printf(&path, "%s/gpushim-XXXXXX", folder && *folder ? folder : "/tmp");
    if (!path.failed && (descriptor = mkostemp(path.data, O_CLOEXEC)) >= 0)
        unlink(path.data);
    return descriptor;
}

static bool open_pipe(int *reader, int *writer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return true;
}

static void close_if_open(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

static bool open_descriptors(struct helper *helper, const char *input)
{
    int *theirs = helper->request->descriptors;
    return (theirs[HELPER_INPUT] = open_scratch_file()) >= 0 &&
           file_write(theirs[HELPER_INPUT], input, strlen(input)) &&
           lseek(theirs[HELPER_INPUT], 0, SEEK_SET) == 0 &&
           (theirs[HELPER_ERRORS] = open_scratch_file()) >= 0 && /* never read */
           open_pipe(&helper->output, &theirs[HELPER_OUTPUT]) &&
           open_pipe(&theirs[HELPER_LIFELINE], &helper->lifeline);
}

static bool adopts_orphans(void)
{
    int is_subreaper = 0;
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    return is_subreaper || getpid() == 1;
}

static void reap(struct helper *helper, int flags)
{
    while (helper->go_between > 0) {
        long ended = syscall(SYS_wait4, helper->go_between, NULL, __WALL | flags, NULL);
        if (ended == 0)
            return;
        if (ended > 0 || errno != EINTR)
            helper->go_between = 0;
    }
}

/* Returns once the go-between needs nothing more of this thread's. */
static void await_start(struct helper *helper)
{
    const struct spawn_request *request = helper->request;
    reap(helper, request->stays ? WNOHANG : 0);
    while (helper->go_between && !request->helper) {
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
        reap(helper, WNOHANG);
    }
}

/* Drops the SIGCHLD of `child`, unless another thread has had it. It may stand for others too. */
static void take_back_signal(pid_t child)
{
    sigset_t wanted;
    siginfo_t info;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    if (sigtimedwait(&wanted, &info, &(struct timespec){0}) != SIGCHLD)
        return;
    if (info.si_pid == child) {
        info.si_pid = 0;
        waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WCONTINUED | WNOHANG | WNOWAIT);
    }
    if (info.si_pid != 0 && syscall(SYS_rt_sigqueueinfo, getpid(), SIGCHLD, &info) != 0)
        kill(getpid(), SIGCHLD);
}

/* Returns 0 or an error number. */
static int start_processes(struct helper *helper)
{
    helper->go_between = go_between_start(helper->request, CLONE_VM);
    /* qemu-user makes only threads and ordinary children. */
    bool is_ordinary = helper->go_between < 0 && errno == EINVAL;
    if (is_ordinary)
        helper->go_between = go_between_start(helper->request, SIGCHLD);
    pid_t go_between = helper->go_between;
    if (go_between < 0)
        return errno;
    await_start(helper);
    if (is_ordinary)
        take_back_signal(go_between);
    /* With neither a helper nor an error, a seccomp filter has killed the go-between. */
    int error = helper->request->error;
    return error || helper->request->helper ? error : EPERM;
}

/* Returns the old mask. The handler of SIGSYS may stand in for a system call, so it stays. */
static sigset_t block_signals(void)
{
    sigset_t blocked;
    sigset_t mask;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSYS);
    pthread_sigmask(SIG_BLOCK, &blocked, &mask);
    return mask;
}

/* The new processes must not run the host's handlers. */
static int start_without_signals(struct helper *helper)
{
    sigset_t mask = block_signals();
    int error = start_processes(helper);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

static int start(struct helper *helper, const char *input)
{
    struct spawn_request *request = helper->request;
    /* Not LD_PRELOAD, nor anything else of the host's. */
    for (char **variable = environ; variable && *variable; variable++) {
        if (starts_with(*variable, "LD_LIBRARY_PATH="))
            request->environment[0] = *variable;
    }
    request->stays = adopts_orphans();
    memset(request->descriptors, -1, sizeof request->descriptors);
    int error = open_descriptors(helper, input) ? start_without_signals(helper) : errno;
    for (size_t i = 0; i < HELPER_DESCRIPTORS; i++)
        close_if_open(request->descriptors[i]);
    return error;
}

struct helper *spawn_start(const char *const *command, const char *input, unsigned seconds)
{
    struct helper *helper = malloc(sizeof *helper);
    struct spawn_request *request = helper ? mmap(NULL, sizeof *request, PROT_READ | PROT_WRITE,
                                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0)
                                           : MAP_FAILED;
    if (request == MAP_FAILED) {
        free(helper);
        errno = ENOMEM;
        return NULL;
    }
    request->command = command;
    request->seconds = seconds;
    *helper = (struct helper){request, getpid(), .output = -1, .lifeline = -1,
                              .deadline_ns = seconds ? clock_ns() + seconds * UINT64_C(1000000000)
                                                     : UINT64_MAX};
    int error = start(helper, input);
    if (!error)
        return helper;
    spawn_end(helper);
    errno = error;
    return NULL;
}

/* A child that the host forked during the start may keep the pipe open, so its end is not enough.
 */
static bool has_gone(const struct helper *helper)
{
    return kill(helper->request->helper, 0) != 0 && errno == ESRCH;
}

/* A signal handler may fork during the wait. That child must not take its parent's answer. */
static bool read_as_host(const struct helper *helper, char *room, ssize_t *got)
{
    sigset_t mask = block_signals();
    bool is_host = helper->host == getpid();
    *got = is_host ? read(helper->output, room, READ_STEP) : 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return is_host;
}

int spawn_read(struct helper *helper, struct text *output)
{
    for (;;) {
        bool was_gone = has_gone(helper);
        struct pollfd pipe = {helper->output, POLLIN, 0};
        if (poll(&pipe, 1, was_gone ? 0 : POLL_MS) > 0) {
            size_t length = output->length;
            char *room = text_extend(output, READ_STEP);
            if (!room)
                return ENOMEM;
            ssize_t got;
            bool is_host = read_as_host(helper, room, &got);
            text_truncate(output, length + (size_t)MAX(got, 0));
            if (got <= 0)
                return is_host ? helper->request->error : EAGAIN;
        } else if (helper->host != getpid()) {
            return EAGAIN;
        } else if (was_gone) {
            return helper->request->error;
        } else if (clock_ns() > helper->deadline_ns) {
            return ETIMEDOUT;
        }
    }
}

void spawn_end(void *ended)
{
    struct helper *helper = ended;
    /* Closing is not enough, as a forked child may hold a copy. Such a child leaves it alone. */
    if (helper->host == getpid() && helper->lifeline >= 0) {
        file_write(helper->lifeline, "", 1);
        reap(helper, 0);
    }
    close_if_open(helper->lifeline);
    close_if_open(helper->output);
    munmap(helper->request, sizeof *helper->request);
    free(helper);
}

int spawn_and_wait(const char *const *command, const char *input, unsigned seconds,
                   struct text *output)
{
    struct helper *helper = spawn_start(command, input, seconds);
    if (!helper)
        return errno;
    int error = spawn_read(helper, output);
    spawn_end(helper);
    return error;
}
