#include "intercept/call.h"

#include "intercept/routes.h"
#include "intercept/start.h"
#include "record/in_flight.h"

/* An API may be built on those of a lower level. */
static const int levels[] = {
    [API_OPENCL] = 0, [API_CUDA_DRIVER] = 1, [API_CUDA_RUNTIME] = 2, [API_HIP] = 2, [API_NVRTC] = 2,
};

_Static_assert(COUNT_OF(levels) == API_COUNT, "every API has a level");

void call_arrive(struct call *call, struct stub *stub, uintptr_t caller,
                 describe_function *describe)
{
    call->binding = route_find(stub, caller, describe, &call->room);
    call->origin = (struct origin){.call = &call->binding->call, .caller = caller};
}

bool call_is_internal(enum api api)
{
    return thread_state.binding && levels[api] >= levels[thread_state.binding->api];
}

void call_enter(struct call *call)
{
    call->program_errno = errno;
    call->outer = thread_state;
    thread_state = (struct thread_state){call->binding, call};
    if (!call->binding->is_silent)
        start_once();
    if (!call->binding->is_silent && !call->outer.binding)
        in_flight_begin(&call->origin);
}

void call_leave(const struct call *call)
{
    if (!call->outer.binding)
        in_flight_end();
    thread_state = call->outer;
    errno = call->program_errno;
}
