/*
 * A preload that stops the coarse clock. The shim does some work once in each of its ticks, and
 * under callgrind a tick holds far fewer calls than it does at full speed.
 */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_MONOTONIC_COARSE)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){.tv_sec = 1};
    return 0;
}
