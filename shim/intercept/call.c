/* Follows each thread between the program, the shim and the driver. See runtime/host.h. */
#include "intercept/call.h"

#include "intercept/routes.h"
#include "intercept/start.h"
#include "record/in_flight.h"
#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/trace_writer.h"

#include <stdatomic.h>

/* An API may be built on those of a lower level. */
static const int levels[] = {
    [API_OPENCL] = 0, [API_CUDA_DRIVER] = 1, [API_CUDA_RUNTIME] = 2, [API_HIP] = 2, [API_NVRTC] = 2,
};

_Static_assert(COUNT_OF(levels) == API_COUNT, "every API has a level");

static void go_to_shim(struct call *call)
{
    const struct binding *binding = call->binding;
    nesting_set(&(struct thread_state){
        .place = IN_SHIM,
        .call = call,
        .api = binding->api,
        .function = (uintptr_t)binding->real,
        .library_start = binding->module.start,
        .library_end = binding->module.end,
        .caller = call->origin.caller,
        .frame = (uintptr_t)call,
        .cancel_state = CANCEL_STATE_UNREAD,
        .has_interrupted_shim =
            call->outer.has_interrupted_shim || (call->outer.place == IN_SHIM && !call->is_inner),
    });
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &thread_state.cancel_state);
}

/* It takes no lock, since that may be the trouble. */
RARE static void note_missed_call(void)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    SCOPED_UNINTERRUPTED;
    if (trace_is_started())
        __atomic_or_fetch(&trace_header()->flags, TRACE_MISSED_CALLS, __ATOMIC_RELAXED);
    if (!atomic_flag_test_and_set(&has_warned))
        log_line(locks_are_broken()
                     ? "a fork or a fault cut into the shim's own work. From now on, this "
                       "process's GPU calls are neither recorded nor repaired."
                     : "a signal handler interrupted the shim's own work. Its GPU calls are "
                       "neither recorded nor repaired.");
}

void call_arrive(struct call *call, struct stub *stub, uintptr_t caller,
                 describe_function *describe)
{
    call->binding = route_find(stub, caller, describe, &call->room);
    call->origin = (struct origin){.call = &call->binding->call, .caller = caller};
}

/* Only the call at the bottom of the stack, which is what the program is waiting for. */
static bool is_noted_in_flight(const struct call *call)
{
    return call->outer.place == IN_PROGRAM && !call->binding->is_silent;
}

bool call_enter(struct call *call)
{
    call->is_inner = call_encloses(call->origin.caller);
    if (call->is_inner && levels[call->binding->api] >= levels[thread_state.api])
        return false;
    if (locks_are_held() || locks_are_broken()) {
        note_missed_call();
        return false;
    }
    call->program_errno = errno;
    call->outer = thread_state;
    nesting_watch_thread_end();
    go_to_shim(call);
    if (!call->binding->is_silent)
        start_once();
    if (is_noted_in_flight(call))
        in_flight_begin(&call->origin);
    return true;
}

void call_leave(const struct call *call)
{
    if (is_noted_in_flight(call))
        in_flight_end();
    nesting_allow_cancel();
    nesting_set(&call->outer);
    errno = call->program_errno;
}

void call_go_to_driver(const struct call *call)
{
    nesting_allow_cancel();
    PUBLISH(thread_state.place, IN_DRIVER);
    errno = call->program_errno;
}

void call_return_from_driver(struct call *call)
{
    call->program_errno = errno;
    go_to_shim(call);
}
