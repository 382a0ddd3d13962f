#include "cuda/state/objects.h"

#include "ledger/ledger.h"
#include "policy/budget.h"
#include "record/retries.h"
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
    ledger_add(&call->base.origin, (struct new_object){handle, call->kind, bytes, place.owner,
                                                       .device = (uint16_t)(place.device + 1)});
}

void cuda_track_lasting(struct cuda_call *call, const void *handle)
{
    if (!call->base.is_inner)
        cuda_track(call, (struct place){cuda_place(call).device, NULL}, handle, 0);
}

void cuda_note_request(struct cuda_call *call, int status, const void *result, uint64_t bytes)
{
    if (call->base.is_inner)
        return;
    retries_note_request(result, bytes);
    if (status == GPU_OUT_OF_MEMORY)
        text_printf(&call->facts, "requested=%llu\n", (unsigned long long)bytes);
}

int cuda_track_allocation(struct cuda_call *call, int status, void *const *handle, uint64_t bytes)
{
    cuda_note_request(call, status, handle, bytes);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        cuda_track(call, cuda_place(call), *handle, bytes);
    return status;
}

bool cuda_has_freed(int status)
{
    return status == GPU_SUCCESS || status == GPU_UNLOADING;
}

struct release cuda_begin_release(struct cuda_call *call, const void *handle)
{
    if (call->api == API_CUDA_DRIVER)
        budget_refund(handle);
    return ledger_release(&call->base.origin, handle, ledger_family(call->kind), NULL);
}

int cuda_end_release(struct release release, int status)
{
    if (cuda_has_freed(status))
        ledger_confirm(release);
    else
        ledger_undo(release);
    return status;
}

int cuda_free_owned(int status, const void *owner)
{
    if (status == GPU_SUCCESS && owner) {
        ledger_release_owned(owner);
        budget_refund_owned(owner);
    }
    return status;
}

void cuda_untrack(struct cuda_call *call, const void *handle)
{
    ledger_confirm(cuda_begin_release(call, handle));
}

static bool is_budgeted(const struct cuda_call *call)
{
    return call->api == API_CUDA_DRIVER &&
           (call->kind == KIND_DEVICE || call->kind == KIND_ARRAY || call->kind == KIND_VIRTUAL);
}

struct place cuda_place_for_budget(const struct cuda_call *call)
{
    bool is_needed = (budget_is_set() || budget_may_spill()) && is_budgeted(call);
    return is_needed ? cuda_place(call) : (struct place){0};
}

int cuda_proceed_within_budget(struct cuda_call *call, struct place place, void *const *handle,
                               uint64_t bytes)
{
    if (!is_budgeted(call))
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
