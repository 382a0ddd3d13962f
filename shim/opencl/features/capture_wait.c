/*
 * A blocking call could wait for a user event that this very thread is to set later. Any command on
 * any queue may lead to one, and some drivers add dependencies of their own. So events are polled,
 * and while a user event is unset, the wait is short. Each time that such a wait is in vain the
 * next is halved, so that a program which holds back all its work loses only a few seconds in all.
 *
 * The same goes for a launch from a callback, which may be on the thread that runs the commands.
 */
#include "opencl/features/capture_wait.h"

#include "opencl/emulate/user_events.h"
#include "runtime/settings.h"

enum {
    MILLISECOND = 1000000,
    MAX_HALVINGS = 9,
};

static const uint64_t patience_ms[] = {[AWAIT_EARLIER_WORK] = 500, [AWAIT_READY_WORK] = 8000};
static _Atomic unsigned waits_in_vain[COUNT_OF(patience_ms)];
static PER_THREAD int callbacks;

bool capture_is_in_callback(void)
{
    return callbacks > 0;
}

void capture_count_callbacks(int change)
{
    callbacks += change;
}

static const char *why_it_may_never_end(void)
{
    if (user_events_are_unset())
        return "it may be waiting for a user event that the program has not set yet";
    return callbacks > 0 ? "it was made from a callback, which must not wait" : NULL;
}

static const char *why_give_up(enum awaited awaited, uint64_t waited_ms)
{
    const char *doubt = why_it_may_never_end();
    if (doubt && waited_ms > patience_ms[awaited] >> MIN(waits_in_vain[awaited], MAX_HALVINGS)) {
        waits_in_vain[awaited]++;
        return doubt;
    }
    if (settings.capture_seconds > 0 && waited_ms / 1000 >= settings.capture_seconds)
        return "the device took longer than GPUSHIM_CAPTURE_SECONDS allows";
    return NULL;
}

struct wait_result capture_wait(struct cl_call *call, cl_command_queue queue, cl_event event,
                                enum awaited awaited)
{
    DRIVER(call, clFlush)(queue);
    uint64_t start_ns = clock_ns();
    for (;;) {
        cl_int state = CL_COMPLETE;
        if (DRIVER(call, clGetEventInfo)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                         &state, NULL) != CL_SUCCESS)
            return (struct wait_result){.problem =
                                            "the driver does not say when a command is over"};
        if (state <= CL_COMPLETE)
            return (struct wait_result){state < 0 ? "a command failed on the device" : NULL, state};
        uint64_t waited_ns = clock_ns() - start_ns;
        const char *problem = why_give_up(awaited, waited_ns / MILLISECOND);
        if (problem)
            return (struct wait_result){.problem = problem};
        nanosleep(&(struct timespec){.tv_nsec = (long)MIN(waited_ns / 4, 2ULL * MILLISECOND)},
                  NULL);
    }
}
