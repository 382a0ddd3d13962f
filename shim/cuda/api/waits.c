/* Waits: the time that they take, and the launches that they see finish. */
#include "cuda/api/handlers.h"
#include "record/counters.h"
#include "record/pending_launches.h"

int cuda_wait(struct cuda_call *call)
{
    uint64_t start_ns = clock_ns();
    int status = cuda_proceed(call);
    if (!call->base.is_inner)
        counter_add(COUNTER_WAITING, clock_ns() - start_ns);
    return status;
}

static int wait_for(struct cuda_call *call, struct launch_scope scope)
{
    int status = cuda_wait(call);
    if (status == GPU_SUCCESS)
        pending_complete(scope);
    return status;
}

int cuda_wait_for_device(struct cuda_call *call)
{
    return wait_for(call, (struct launch_scope){LAUNCH_BY_CUDA, .extent = SCOPE_DEVICE});
}

int cuda_wait_for_stream(struct cuda_call *call, void *stream)
{
    return wait_for(call,
                    (struct launch_scope){LAUNCH_BY_CUDA, SCOPE_QUEUE, cuda_stream(call, stream)});
}
