/* Linear and pitched memory, and pools. */
#include "cuda/api/handlers.h"
#include "cuda/repair/pitched.h"
#include "cuda/repair/spill.h"
#include "cuda/state/objects.h"
#include "cuda/state/pools.h"

int cuda_allocate(struct cuda_call *call, void **pointer, size_t size)
{
    struct place place = cuda_place_for_budget(call);
    int status = cuda_proceed_within_budget(call, place, pointer, size);
    if (call->kind == KIND_DEVICE)
        status = spill_if_refused(call, status, place, pointer, size);
    return cuda_track_allocation(call, status, pointer, size);
}

int cuda_allocate_pitched(struct cuda_call *call, void **pointer, size_t *pitch, size_t width,
                          size_t height)
{
    struct pitched_layout layout;
    if (!pointer || !pitch || !pitched_layout(width, height, &layout))
        return cuda_proceed(call);
    struct place place = cuda_place_for_budget(call);
    int first = cuda_proceed_within_budget(call, place, pointer, layout.size);
    int status = spill_if_refused(call, first, place, pointer, layout.size);
    if (status == GPU_SUCCESS && first != GPU_SUCCESS)
        *pitch = layout.pitch;
    return cuda_track_allocation(call, status, pointer,
                                 status == GPU_SUCCESS ? *pitch * height : layout.size);
}

int cuda_allocate_3d(struct cuda_call *call, struct pitched_pointer *made, struct extent extent)
{
    int status = cuda_proceed(call);
    if (!made)
        return status;
    size_t pitch = status == GPU_SUCCESS ? made->pitch : extent.width;
    return cuda_track_allocation(call, status, &made->pointer,
                                 (uint64_t)pitch * extent.height * extent.depth);
}

int cuda_allocate_async(struct cuda_call *call, void **pointer, size_t size, void *pool,
                        void *stream)
{
    if (cuda_is_capturing(call, stream)) /* the graph owns it */
        return cuda_proceed(call);
    struct memory_home home = {KIND_DEVICE, cuda_place_for_budget(call).device};
    bool is_known = pool && pool_find(pool, &home);
    call->kind = home.kind;
    int status = cuda_proceed_within_budget(call, (struct place){home.device, NULL}, pointer, size);
    cuda_note_request(call, status, pointer, size);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        cuda_track(call, (struct place){is_known ? home.device : cuda_place(call).device, NULL},
                   *pointer, size);
    return status;
}

int cuda_register_host(struct cuda_call *call, void *pointer, size_t size)
{
    return cuda_track_allocation(call, cuda_proceed(call), &pointer, size);
}

int cuda_create_pool(struct cuda_call *call, void **pool, const struct allocation_properties *asked)
{
    int status = cuda_create_lasting(call, pool);
    if (status == GPU_SUCCESS && asked)
        pool_add(*pool, memory_home_of(asked->type, asked->location));
    return status;
}

int cuda_get_pool(struct cuda_call *call, void **pool, const struct memory_location *location,
                  int type)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && location)
        pool_add(*pool, memory_home_of(type, *location));
    return status;
}

int cuda_destroy_pool(struct cuda_call *call, void *pool)
{
    pool_remove(pool);
    return cuda_destroy(call, pool);
}
