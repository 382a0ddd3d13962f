/* Virtual memory: physical memory, reserved addresses, and the mappings between them. */
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"
#include "cuda/state/physical.h"

#include <stdlib.h>

int cuda_create_physical(uint64_t *handle, size_t size, const struct allocation_properties *asked)
{
    struct cuda_call *call = cuda_current();
    struct physical *physical = asked ? physical_new() : NULL;
    if (!physical)
        return cuda_proceed(call);
    struct place place = {asked->location_id, NULL};
    int status = cuda_proceed_within_budget(call, place, (void **)&physical, size);
    if (status == GPU_SUCCESS && physical_add(physical, *handle)) {
        cuda_track(call, place, physical, size);
    } else {
        cuda_untrack(call, physical);
        free(physical);
    }
    return status;
}

int cuda_retain_physical(uint64_t *handle)
{
    int status = cuda_proceed(cuda_current());
    if (status == GPU_SUCCESS)
        physical_ref(*handle);
    return status;
}

int cuda_release_physical(uint64_t handle)
{
    physical_unref(cuda_current(), handle);
    return cuda_proceed(cuda_current());
}

int cuda_map_physical(char *address, size_t size, size_t offset, uint64_t handle)
{
    (void)offset;
    int status = cuda_proceed(cuda_current());
    if (status == GPU_SUCCESS)
        physical_map(handle, address, size);
    return status;
}

int cuda_unmap_physical(char *address, size_t size)
{
    int status = cuda_proceed(cuda_current());
    if (cuda_has_freed(status))
        physical_unmap(cuda_current(), address, size);
    return status;
}

/* A pool's first allocation has the address of its reservation, so that is entered one byte on. */
int cuda_reserve_addresses(char **address)
{
    int status = cuda_proceed(cuda_current());
    if (status == GPU_SUCCESS)
        cuda_track(cuda_current(), (struct place){cuda_place(cuda_current()).device, NULL},
                   *address + 1, 0);
    return status;
}

int cuda_free_addresses(char *address)
{
    return cuda_destroy((void *)((uintptr_t)address + 1));
}
