/* Making and destroying objects that have no size. */
#include "cuda/state/objects.h"
#include "cuda/api/handlers.h"
#include "policy/budget.h"

int cuda_create(struct cuda_call *call, void **handle)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        cuda_track(call, cuda_place(call), *handle, 0);
    return status;
}

int cuda_create_lasting(struct cuda_call *call, void **handle)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        cuda_track_lasting(call, *handle);
    return status;
}

int cuda_destroy(struct cuda_call *call, void *handle)
{
    struct release release = cuda_begin_release(call, handle);
    return cuda_end_release(release, cuda_proceed(call));
}

/*
 * Each device numbers its textures from 1, and its surfaces too. So the ledger is given a key that
 * holds the device and the kind. It is odd, and so is no address.
 */
static void *key_of(const struct cuda_call *call, uint64_t number, int device)
{
    uint64_t numbered = number * BUDGET_DEVICES + (unsigned)device % BUDGET_DEVICES;
    return (void *)(uintptr_t)(4 * numbered + (call->kind == KIND_TEXTURE ? 1 : 3));
}

int cuda_create_numbered(struct cuda_call *call, uint64_t *number)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && !call->base.is_inner) {
        struct place place = cuda_place(call);
        cuda_track(call, place, key_of(call, *number, place.device), 0);
    }
    return status;
}

int cuda_destroy_numbered(struct cuda_call *call, uint64_t number)
{
    if (call->base.is_inner)
        return cuda_proceed(call);
    /* The current device comes first, but a thread may have none until the call. */
    int current = cuda_place(call).device;
    for (int i = 0; i < BUDGET_DEVICES; i++) {
        void *key = key_of(call, number, current + i);
        if (ledger_holds(key, FAMILY_ALLOCATION))
            return cuda_destroy(call, key);
    }
    return cuda_proceed(call);
}
