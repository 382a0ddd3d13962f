/* Linear and pitched memory, and spilling it when the device is full. */
#include "cuda/api/handlers.h"
#include "cuda/repair/pitched.h"
#include "cuda/state/objects.h"
#include "policy/budget.h"

/* Only at the driver's layer: a runtime above it then never hears of the failure. */
static int spill(struct cuda_call *call, struct place place, void **pointer, size_t size,
                 int status)
{
    if (status != GPU_OUT_OF_MEMORY || call->api != API_CUDA_DRIVER)
        return status;
    struct reservation reservation = budget_reserve_spill(size, place.owner);
    bool is_spilled = reservation.is_granted && PEER(call, "MemAllocManaged", (word)pointer, size,
                                                     ATTACH_GLOBAL) == GPU_SUCCESS;
    budget_commit(reservation, is_spilled ? *pointer : NULL);
    return is_spilled ? GPU_SUCCESS : status;
}

/* Before the call the place is needed only for the budget. After it, a runtime has a context. */
static struct place place_if_budgeted(const struct cuda_call *call)
{
    bool is_needed = (budget_is_set() || budget_may_spill()) && call->api == API_CUDA_DRIVER;
    return is_needed ? cuda_place(call) : (struct place){0};
}

static int track(struct cuda_call *call, int status, void *const *pointer, uint64_t size)
{
    if (status == GPU_OUT_OF_MEMORY && !call->base.is_inner)
        text_printf(&call->facts, "requested=%llu\n", (unsigned long long)size);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        cuda_track(call, cuda_place(call), *pointer, size);
    return status;
}

int cuda_allocate(void **pointer, size_t size)
{
    struct cuda_call *call = cuda_current();
    if (cuda_kind(call) != KIND_DEVICE)
        return track(call, cuda_proceed(call), pointer, size);
    struct place place = place_if_budgeted(call);
    int status = cuda_proceed_within_budget(call, place, pointer, size);
    return track(call, spill(call, place, pointer, size, status), pointer, size);
}

int cuda_allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height)
{
    struct cuda_call *call = cuda_current();
    struct pitched_layout layout;
    if (!pointer || !pitch || !pitched_layout(width, height, &layout))
        return cuda_proceed(call);
    struct place place = place_if_budgeted(call);
    int first = cuda_proceed_within_budget(call, place, pointer, layout.size);
    int status = spill(call, place, pointer, layout.size, first);
    if (status == GPU_SUCCESS && first != GPU_SUCCESS)
        *pitch = layout.pitch;
    return track(call, status, pointer, status == GPU_SUCCESS ? *pitch * height : layout.size);
}

int cuda_allocate_3d(struct pitched_pointer *made, struct extent extent)
{
    struct cuda_call *call = cuda_current();
    int status = cuda_proceed(call);
    size_t pitch = status == GPU_SUCCESS ? made->pitch : extent.width;
    return track(call, status, (void **)made, (uint64_t)pitch * extent.height * extent.depth);
}

int cuda_allocate_async(void **pointer, size_t size, void *stream)
{
    struct cuda_call *call = cuda_current();
    if (cuda_is_capturing(call, stream)) /* the graph owns it */
        return cuda_proceed(call);
    struct place place = {place_if_budgeted(call).device, NULL};
    int status = cuda_proceed_within_budget(call, place, pointer, size);
    if (status != GPU_SUCCESS || call->base.is_inner)
        return track(call, status, pointer, size);
    cuda_track(call, (struct place){cuda_place(call).device, NULL}, *pointer, size);
    return status;
}

int cuda_allocate_from_pool(void **pointer, size_t size, void *pool, void *stream)
{
    (void)pool;
    return cuda_allocate_async(pointer, size, stream);
}

int cuda_register_host(void *pointer, size_t size)
{
    return track(cuda_current(), cuda_proceed(cuda_current()), &pointer, size);
}
