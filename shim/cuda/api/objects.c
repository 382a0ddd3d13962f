/* Making and destroying objects, and the contexts that take objects with them. */
#include "cuda/state/objects.h"
#include "cuda/api/handlers.h"
#include "policy/budget.h"

static int create(void **handle, bool is_lasting)
{
    struct cuda_call *call = cuda_current();
    int status = cuda_proceed(call);
    if (status != GPU_SUCCESS || call->base.is_inner)
        return status;
    struct place place = cuda_place(call);
    place.owner = is_lasting ? NULL : place.owner;
    cuda_track(call, place, *handle, 0);
    return status;
}

int cuda_create(void **handle)
{
    return create(handle, false);
}

int cuda_create_lasting(void **handle)
{
    return create(handle, true);
}

int cuda_destroy(void *handle)
{
    struct cuda_call *call = cuda_current();
    struct release release = cuda_begin_release(call, handle);
    int status = cuda_proceed(call);
    if (cuda_has_freed(status))
        ledger_confirm(release);
    else
        ledger_undo(release);
    return status;
}

static int free_owned(int status, const void *owner)
{
    if (status == GPU_SUCCESS) {
        ledger_release_owned(owner);
        budget_refund_owned(owner);
    }
    return status;
}

int cuda_destroy_context(void *context)
{
    return context ? free_owned(cuda_destroy(context), context) : cuda_destroy(context);
}

/* A runtime lets go of its context at exit. What was left in it has leaked all the same. */
int cuda_release_primary(int device)
{
    struct cuda_call *call = cuda_current();
    int status = cuda_proceed(call);
    unsigned flags;
    int is_active = 1;
    if (status == GPU_SUCCESS && !cuda_is_exiting())
        DRIVER(call, "cuDevicePrimaryCtxGetState", (word)device, (word)&flags, (word)&is_active);
    return is_active ? status : free_owned(status, cuda_primary_owner(call, device));
}

int cuda_reset_primary(int device)
{
    return free_owned(cuda_proceed(cuda_current()), cuda_primary_owner(cuda_current(), device));
}

int cuda_reset_device(void)
{
    struct cuda_call *call = cuda_current();
    /* Where there is a driver beneath, its own reset is seen, and says which device. */
    if (call->api == API_CUDA_RUNTIME && cuda_loaded_driver()) {
        int device;
        if (DRIVER(call, "cuCtxGetDevice", (word)&device) != GPU_SUCCESS)
            return cuda_proceed(call);
        return cuda_reset_primary(device);
    }
    int status = cuda_proceed(call);
    return status == GPU_SUCCESS ? free_owned(status, cuda_place(call).owner) : status;
}
