#include "cuda/state/objects.h"

#include "ledger/ledger.h"
#include "policy/budget.h"
#include "runtime/host.h"
#include "runtime/settings.h"

#include <stdlib.h>

static _Atomic bool is_exiting;

static void note_exit(void)
{
    is_exiting = true;
}

bool cuda_is_exiting(void)
{
    return is_exiting;
}

/* Registered after a runtime has started, so it runs before that runtime's own handler. */
static void watch_for_exit(void)
{
    atexit(note_exit);
}

void cuda_track(struct cuda_call *call, struct place place, const void *handle, uint64_t bytes)
{
    static struct once first_object = ONCE_INIT;
    static struct once first_memory = ONCE_INIT;
    if (call->base.is_inner || !handle)
        return;
    once_run(bytes > 0 ? &first_memory : &first_object, watch_for_exit);
    cuda_record_device(call, place.device);
    ledger_add(&call->base.origin, (struct new_object){handle, cuda_kind(call), bytes, place.owner,
                                                       .device = (uint16_t)(place.device + 1)});
}

bool cuda_has_freed(int status)
{
    return status == GPU_SUCCESS || status == GPU_UNLOADING;
}

struct release cuda_begin_release(struct cuda_call *call, const void *handle)
{
    if (call->api == API_CUDA_DRIVER)
        budget_refund(handle);
    return ledger_release(&call->base.origin, handle, ledger_family(cuda_kind(call)), NULL);
}

void cuda_untrack(struct cuda_call *call, const void *handle)
{
    ledger_confirm(cuda_begin_release(call, handle));
}

int cuda_proceed_within_budget(struct cuda_call *call, struct place place, void *const *handle,
                               uint64_t bytes)
{
    if (call->api != API_CUDA_DRIVER)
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
