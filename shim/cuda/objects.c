#include "cuda/objects.h"

#include "cuda/hooks.h"
#include "ledger/ledger.h"
#include "policy/budget.h"
#include "runtime/settings.h"

#include <pthread.h>
#include <stdlib.h>

static _Atomic bool is_exiting;

static void note_exit(void)
{
    is_exiting = true;
}

/* Registered after a runtime has started, so it runs before that runtime's own handler. */
static void watch_for_exit(void)
{
    atexit(note_exit);
}

void cuda_track(struct cuda_call *call, struct place place, const void *handle, uint64_t bytes)
{
    static pthread_once_t first_object = PTHREAD_ONCE_INIT;
    static pthread_once_t first_memory = PTHREAD_ONCE_INIT;
    if (call->outer || !handle)
        return;
    pthread_once(bytes > 0 ? &first_memory : &first_object, watch_for_exit);
    cuda_record_device(call, place.device);
    ledger_add(&call->origin,
               (struct new_object){handle, call->binding->row->kind, bytes, place.owner,
                                   .device = (uint16_t)(place.device + 1)});
}

bool cuda_has_freed(int status)
{
    return status == GPU_SUCCESS || status == GPU_UNLOADING;
}

static struct release release_of(struct cuda_call *call, const void *handle)
{
    if (call->binding->layer == LAYER_DRIVER)
        budget_refund(handle);
    return ledger_release(&call->origin, handle, ledger_family(call->binding->row->kind), NULL);
}

void cuda_untrack(struct cuda_call *call, const void *handle)
{
    ledger_confirm(release_of(call, handle));
}

int cuda_proceed_within_budget(struct cuda_call *call, struct place place, void *const *handle,
                               uint64_t bytes)
{
    if (call->binding->layer != LAYER_DRIVER)
        return cuda_proceed(call);
    struct reservation reservation = budget_reserve(place.device, bytes, place.owner);
    if (!reservation.is_granted) {
        text_printf(&call->facts, "budget=%llu\n", (unsigned long long)settings.memory_budget);
        return GPU_OUT_OF_MEMORY;
    }
    int status = cuda_proceed(call);
    budget_commit(reservation, status == GPU_SUCCESS && handle ? *handle : NULL);
    return status;
}

static int create(void **handle, bool is_lasting)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    if (status != GPU_SUCCESS || call->outer)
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
    struct cuda_call *call = cuda_current;
    struct release release = release_of(call, handle);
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

/* A runtime lets go of its context as the process exits. What was left in it has leaked all the
 * same. */
int cuda_release_primary(int device)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    unsigned flags;
    int is_active = 1;
    if (status == GPU_SUCCESS && !is_exiting)
        ASK_DRIVER(call, "cuDevicePrimaryCtxGetState", (word)device, (word)&flags,
                   (word)&is_active);
    return is_active ? status : free_owned(status, cuda_primary_owner(call, device));
}

int cuda_reset_primary(int device)
{
    return free_owned(cuda_proceed(cuda_current), cuda_primary_owner(cuda_current, device));
}

int cuda_reset_device(void)
{
    struct cuda_call *call = cuda_current;
    /* Where there is a driver beneath, its own reset is seen, and says which device. */
    struct module driver;
    if (call->binding->layer == LAYER_RUNTIME && cuda_find_driver(&driver)) {
        int device;
        if (ASK_DRIVER(call, "cuCtxGetDevice", (word)&device) != GPU_SUCCESS)
            return cuda_proceed(call);
        return cuda_reset_primary(device);
    }
    int status = cuda_proceed(call);
    return status == GPU_SUCCESS ? free_owned(status, cuda_place(call).owner) : status;
}
