/*
 * A caching allocator takes a refusal as the signal to free its cache and ask again. If the shim
 * spilled at once, the cache would keep the device's memory while live data went to the host. So
 * such an allocator gets the first refusal, and only its retry is spilled. Other programs take a
 * refusal as final, and must never see one. Nothing in the call tells the two apart, so the
 * allocators are known by their libraries, or by the user's word.
 */
#include "cuda/repair/spill.h"

#include "policy/budget.h"
#include "record/retries.h"
#include "runtime/settings.h"

static bool will_retry(struct cuda_call *call)
{
    static const char *const allocators[] = {"/libc10_cuda", "/cupy/cuda/memory."};
    if (settings.spill_when != SPILL_AUTO)
        return settings.spill_when == SPILL_WHEN_RETRIED;
    for (size_t i = 0; i < COUNT_OF(allocators); i++) {
        if (stack_is_in_module(origin_stack(&call->base.origin), allocators[i]))
            return true;
    }
    return false;
}

static int spill(struct cuda_call *call, struct place place, void **pointer, size_t size)
{
    struct reservation reservation = budget_reserve_spill(size, place.owner);
    bool is_spilled = reservation.is_granted &&
                      DRIVER(call, cuMemAllocManaged, pointer, size, ATTACH_GLOBAL) == GPU_SUCCESS;
    budget_commit(reservation, is_spilled ? *pointer : NULL);
    return is_spilled ? GPU_SUCCESS : GPU_OUT_OF_MEMORY;
}

int spill_if_refused(struct cuda_call *call, int status, struct place place, void **pointer,
                     size_t size)
{
    static PER_THREAD struct allocation_request refused;
    struct allocation_request request = {(uintptr_t)pointer, size};
    /* Only at the driver's layer: a runtime above it then never hears of the failure. */
    if (call->api != API_CUDA_DRIVER || !budget_may_spill())
        return status;
    /* A smaller allocation that is put elsewhere is the program's next one. */
    bool is_retry =
        refused.bytes > 0 && (request.result == refused.result || size >= refused.bytes);
    refused = (struct allocation_request){0};
    if (status != GPU_OUT_OF_MEMORY)
        return status;
    if (is_retry || !will_retry(call))
        return spill(call, place, pointer, size);
    refused = request;
    return status;
}
