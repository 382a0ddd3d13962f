/* Virtual memory: physical memory, reserved addresses, and the mappings between them. */
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"
#include "cuda/state/physical.h"
#include "cuda/state/pools.h"

#include <stdlib.h>

/* With no properties, the memory is taken to be on the current device. */
static int make(struct cuda_call *call, uint64_t *handle, size_t size,
                const struct allocation_properties *asked)
{
    struct physical *physical = physical_new();
    if (!physical)
        return cuda_proceed(call);
    struct memory_home home =
        asked ? memory_home_of(asked->type, asked->location) : (struct memory_home){KIND_DEVICE, 0};
    if (home.kind != KIND_DEVICE)
        call->kind = home.kind;
    struct place place = {home.device, NULL};
    int status = cuda_proceed_within_budget(call, place, (void **)&physical, size);
    /* Importing the same memory again may give the same handle, and another reference to it. */
    bool is_new = status == GPU_SUCCESS && !(call->kind == KIND_IMPORTED && physical_ref(*handle));
    if (is_new && physical_add(physical, *handle)) {
        place.device = asked ? place.device : cuda_place(call).device;
        cuda_track(call, place, physical, size);
    } else {
        cuda_untrack(call, physical);
        free(physical);
    }
    return status;
}

int cuda_create_physical(struct cuda_call *call, uint64_t *handle, size_t size,
                         const struct allocation_properties *asked)
{
    int status = make(call, handle, size, asked);
    cuda_note_request(call, status, handle, size);
    return status;
}

int cuda_import_physical(struct cuda_call *call, uint64_t *handle)
{
    return make(call, handle, 0, NULL);
}

int cuda_retain_physical(struct cuda_call *call, uint64_t *handle)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        physical_ref(*handle);
    return status;
}

int cuda_release_physical(struct cuda_call *call, uint64_t handle)
{
    physical_unref(call, handle);
    return cuda_proceed(call);
}

int cuda_map_physical(struct cuda_call *call, char *address, size_t size, uint64_t handle)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        physical_map(handle, address, size);
    return status;
}

int cuda_unmap_physical(struct cuda_call *call, char *address, size_t size)
{
    int status = cuda_proceed(call);
    if (cuda_has_freed(status))
        physical_unmap(call, address, size);
    return status;
}

/* A pool's first allocation has the address of its reservation, so that is entered one byte on. */
int cuda_reserve_addresses(struct cuda_call *call, void **address)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        cuda_track_lasting(call, (void *)((uintptr_t)*address + 1));
    return status;
}

int cuda_free_addresses(struct cuda_call *call, void *address)
{
    return cuda_destroy(call, (void *)((uintptr_t)address + 1));
}
