/*
 * exec() makes any child one that raises SIGCHLD and that the host's wait() can reap. So our child
 * is a go-between that never execs, and has no exit signal; the helper is its child. Both share our
 * memory while this thread is suspended, which avoids fork() and its handlers.
 */
#include "base/spawn.h"

#include "base/files.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STACK_SIZE = 64 * 1024
};

struct spawn_request {
    const char *const *command;
    const char *environment[2];
    int input;
    int output;
    int errors; /* never read */
    unsigned seconds;
    char *helper_stack;
};

UNSANITIZED static int be_the_helper(void *context)
{
    const struct spawn_request *request = context;
    sigset_t alarm_alone;
    sigemptyset(&alarm_alone);
    sigaddset(&alarm_alone, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm_alone, NULL);
    alarm(request->seconds);
    /* Copied first, since in a daemon they may be 0, 1 or 2 themselves. */
    int input = fcntl(request->input, F_DUPFD_CLOEXEC, 3);
    int output = fcntl(request->output, F_DUPFD_CLOEXEC, 3);
    int errors = fcntl(request->errors, F_DUPFD_CLOEXEC, 3);
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0)
        execve(request->command[0], (char *const *)request->command,
               (char *const *)request->environment);
    return 0;
}

/* System calls directly: the C library's waitpid() would act on this thread's cancellation. */
UNSANITIZED static int be_the_go_between(void *context)
{
    const struct spawn_request *request = context;
    int helper =
        clone(be_the_helper, request->helper_stack, CLONE_VM | CLONE_VFORK | SIGCHLD, context);
    if (helper > 0)
        syscall(SYS_wait4, helper, NULL, __WALL, NULL);
    return 0;
}

static int open_scratch_file(void)
{
    SCOPED_TEXT(path);
    const char *folder = secure_getenv("TMPDIR");
    text_printf(&path, "%s/gpushim-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = (int)syscall(SYS_memfd_create, "gpushim", 1U /* close on exec */);
    if (descriptor < 0 && !path.failed && (descriptor = mkostemp(path.data, O_CLOEXEC)) >= 0)
        unlink(path.data);
    return descriptor;
}

static bool spawn(struct spawn_request *request)
{
    char *stacks = malloc(2 * STACK_SIZE);
    if (!stacks)
        return false;
    request->helper_stack = stacks + STACK_SIZE;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    int go_between =
        clone(be_the_go_between, stacks + 2 * STACK_SIZE, CLONE_VM | CLONE_VFORK, request);
    if (go_between > 0)
        syscall(SYS_wait4, go_between, NULL, __WALL, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    free(stacks);
    return go_between > 0;
}

bool spawn_and_wait(const char *const *command, const char *input, unsigned seconds,
                    struct text *output)
{
    struct spawn_request request = {
        command,           {NULL}, open_scratch_file(), open_scratch_file(), open_scratch_file(),
        .seconds = seconds};
    /* Not LD_PRELOAD, nor anything else of the host's. */
    for (char **variable = environ; variable && *variable; variable++) {
        if (starts_with(*variable, "LD_LIBRARY_PATH="))
            request.environment[0] = *variable;
    }
    bool has_run = request.output >= 0 && request.errors >= 0 &&
                   file_write(request.input, input, strlen(input)) &&
                   lseek(request.input, 0, SEEK_SET) == 0 && spawn(&request) &&
                   lseek(request.output, 0, SEEK_SET) == 0 &&
                   file_read_rest(request.output, output) == 0;
    close(request.input);
    close(request.output);
    close(request.errors);
    return has_run;
}
