/* Contexts, which take their objects with them. */
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"

int cuda_attach_context(struct cuda_call *call, void **context)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        ledger_retain(&call->base.origin, *context);
    return status;
}

/* It drops one reference, and only the last destroys the context. */
int cuda_detach_context(struct cuda_call *call, void *context)
{
    if (call->base.is_inner)
        return cuda_proceed(call);
    struct release release = cuda_begin_release(call, context);
    int status = cuda_end_release(release, cuda_proceed(call));
    return release.last ? cuda_free_owned(status, context) : status;
}

/* It destroys the context however often that was attached. */
int cuda_destroy_context(struct cuda_call *call, void *context)
{
    struct release release = cuda_begin_release(call, context);
    int status = cuda_end_release(release, cuda_proceed(call));
    while (cuda_has_freed(status) && release.site && !release.last) {
        release = cuda_begin_release(call, context);
        ledger_confirm(release);
    }
    return cuda_free_owned(status, context);
}

/* A runtime lets go of its context at exit. What was left in it has leaked all the same. */
int cuda_release_primary(struct cuda_call *call, int device)
{
    int status = cuda_proceed(call);
    unsigned flags;
    int is_active = 1;
    if (status == GPU_SUCCESS && !cuda_is_exiting())
        DRIVER(call, cuDevicePrimaryCtxGetState, device, &flags, &is_active);
    return is_active ? status : cuda_free_owned(status, cuda_primary_owner(call, device));
}

int cuda_reset_primary(struct cuda_call *call, int device)
{
    return cuda_free_owned(cuda_proceed(call), cuda_primary_owner(call, device));
}

int cuda_reset_device(struct cuda_call *call)
{
    /* Where there is a driver beneath, its own reset is seen, and says which device. */
    if (call->api == API_CUDA_RUNTIME && cuda_loaded_driver()) {
        int device;
        if (DRIVER(call, cuCtxGetDevice, &device) != GPU_SUCCESS)
            return cuda_proceed(call);
        return cuda_reset_primary(call, device);
    }
    int status = cuda_proceed(call);
    return status == GPU_SUCCESS ? cuda_free_owned(status, cuda_place(call).owner) : status;
}
