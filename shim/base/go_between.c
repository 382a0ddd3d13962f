/*
 * This code shares the memory and the thread-local data of a host that goes on running. So it makes
 * only bare system calls, which take no lock, are no cancellation points, and pass no sanitizer.
 * It may change errno only until it has set `helper` or `error`.
 */
#include "base/go_between.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CLOSE_RANGE = 436, /* on every architecture. Old headers lack it */
    SIGNAL_SET_SIZE = 8,
};

/* ThreadSanitizer takes clone() for fork(), and would reset the host's state in the child. */
#if defined(__GLIBC__)
int bare_clone(int (*function)(void *), void *stack, int flags, void *context,
               ...) __asm__("__clone");
#else
#define bare_clone clone
#endif

UNSANITIZED static int fail(struct spawn_request *request)
{
    request->error = errno;
    return 1;
}

UNSANITIZED static void use_default_action(int number)
{
    static const uint64_t default_action[4];
    syscall(SYS_rt_sigaction, number, default_action, NULL, SIGNAL_SET_SIZE);
}

/* From now on, the kernel kills this process group when the lifeline is written to or closed. */
UNSANITIZED static bool tie_to_host(void)
{
    char byte;
    long group = syscall(SYS_setsid);
    return group > 0 && syscall(SYS_fcntl, HELPER_LIFELINE, F_SETOWN, -group) == 0 &&
           syscall(SYS_fcntl, HELPER_LIFELINE, F_SETSIG, SIGKILL) == 0 &&
           syscall(SYS_fcntl, HELPER_LIFELINE, F_SETFL, O_ASYNC | O_NONBLOCK) == 0 &&
           syscall(SYS_read, HELPER_LIFELINE, &byte, 1) < 0; /* or the host has died already */
}

/* For when a child that the host has forked keeps the lifeline open. */
UNSANITIZED static void set_alarm(unsigned seconds)
{
    const long timer[4] = {0, 0, (long)MIN(seconds, INT32_MAX - 1) + 1, 0};
    const uint64_t alarm_alone = 1U << (SIGALRM - 1);
    use_default_action(SIGALRM);
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &alarm_alone, NULL, SIGNAL_SET_SIZE);
    syscall(SYS_setitimer, 0 /* real time */, timer, NULL);
}

UNSANITIZED static int be_the_helper(void *context)
{
    struct spawn_request *request = context;
    if (tie_to_host()) {
        if (request->seconds > 0)
            set_alarm(request->seconds);
        syscall(SYS_execve, request->command[0], request->command, request->environment);
    }
    return fail(request);
}

/* Linux before 5.9 has no close_range(), and the limit on descriptors may be a billion. */
UNSANITIZED static void close_listed(long first)
{
    struct entry {
        uint64_t inode;
        int64_t next;
        uint16_t size;
        uint8_t type;
        char name[];
    };
    _Alignas(struct entry) char entries[512];
    long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY);
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct entry *)&entries[at])->size) {
            long number = 0;
            for (const char *digit = ((struct entry *)&entries[at])->name; *digit >= '0'; digit++)
                number = 10 * number + *digit - '0';
            if (number >= first && number != folder)
                syscall(SYS_close, number);
        }
    }
    syscall(SYS_close, folder);
}

UNSANITIZED static bool keep_only(const int descriptors[HELPER_DESCRIPTORS])
{
    /* Copied first, since in a daemon they may have the low numbers themselves. */
    long copies[HELPER_DESCRIPTORS];
    for (int i = 0; i < HELPER_DESCRIPTORS; i++) {
        copies[i] = syscall(SYS_fcntl, descriptors[i], F_DUPFD, HELPER_DESCRIPTORS);
        if (copies[i] < 0)
            return false;
    }
    for (int i = 0; i < HELPER_DESCRIPTORS; i++) {
        if (syscall(SYS_dup3, copies[i], i, 0) < 0)
            return false;
        syscall(SYS_close, copies[i]);
    }
    if (syscall(CLOSE_RANGE, HELPER_DESCRIPTORS, ~0U, 0) != 0)
        close_listed(HELPER_DESCRIPTORS);
    return true;
}

UNSANITIZED static int be_the_go_between(void *context)
{
    struct spawn_request *request = context;
    if (!keep_only(request->descriptors))
        return fail(request);
    use_default_action(SIGCHLD);
    pid_t helper = bare_clone(be_the_helper, request->stacks[0] + sizeof request->stacks[0],
                              CLONE_VM | CLONE_VFORK | SIGCHLD, request);
    if (helper < 0)
        return fail(request);
    request->helper = helper;
    if (request->stays)
        syscall(SYS_wait4, helper, NULL, 0, NULL);
    return 0;
}

pid_t go_between_start(struct spawn_request *request, int flags)
{
    return bare_clone(be_the_go_between, request->stacks[1] + sizeof request->stacks[1], flags,
                      request);
}
