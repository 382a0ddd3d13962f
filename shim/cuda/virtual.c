/* Memory from cuMemCreate(), which lasts until its handle is released and its last mapping is gone.
 */
#include "base/table.h"
#include "cuda/hooks.h"
#include "cuda/objects.h"
#include "runtime/locks.h"

#include <stdlib.h>

/* The ledger knows it by this record's address, since the driver may reuse a released handle. */
struct physical {
    struct table_entry entry;
    size_t references;
    size_t mappings;
};

struct mapping {
    struct table_entry entry;
    size_t size;
    struct physical *physical;
};

static struct table physicals;
static struct table mappings;

static bool enlist(struct physical *physical, uint64_t handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    *physical = (struct physical){.entry.key = (void *)(uintptr_t)handle, .references = 1};
    return table_insert(&physicals, &physical->entry);
}

int cuda_create_physical(uint64_t *handle, size_t size, const int *properties)
{
    const size_t location_id = 3;
    struct cuda_call *call = cuda_current;
    struct physical *physical = properties ? malloc(sizeof *physical) : NULL;
    if (!physical)
        return cuda_proceed(call);
    struct place place = {properties[location_id], NULL};
    int status = cuda_proceed_within_budget(call, place, (void **)&physical, size);
    if (status == GPU_SUCCESS && enlist(physical, *handle)) {
        cuda_track(call, place, physical, size);
    } else {
        cuda_untrack(call, physical);
        free(physical);
    }
    return status;
}

/* The newest with that handle, which has a reference or else a mapping. */
static struct physical *find(uint64_t handle)
{
    struct table_entry *entry = table_find(&physicals, (void *)(uintptr_t)handle);
    while (entry && ((struct physical *)entry)->references == 0 && table_find_next(entry))
        entry = table_find_next(entry);
    return (struct physical *)entry;
}

static void free_if_unused(struct physical *physical)
{
    if (physical->references > 0 || physical->mappings > 0)
        return;
    table_remove(&physicals, &physical->entry);
    cuda_untrack(cuda_current, physical);
    free(physical);
}

int cuda_retain_physical(uint64_t *handle)
{
    int status = cuda_proceed(cuda_current);
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct physical *physical = status == GPU_SUCCESS ? find(*handle) : NULL;
    if (physical)
        physical->references++;
    return status;
}

static void drop_reference(uint64_t handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct physical *physical = find(handle);
    if (physical && physical->references > 0) {
        physical->references--;
        free_if_unused(physical);
    }
}

int cuda_release_physical(uint64_t handle)
{
    drop_reference(handle);
    return cuda_proceed(cuda_current);
}

int cuda_map_physical(char *address, size_t size, size_t offset, uint64_t handle)
{
    (void)offset;
    int status = cuda_proceed(cuda_current);
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct physical *physical = status == GPU_SUCCESS ? find(handle) : NULL;
    struct mapping *mapping = physical ? malloc(sizeof *mapping) : NULL;
    if (mapping)
        *mapping = (struct mapping){{.key = address}, size, physical};
    if (mapping && table_insert(&mappings, &mapping->entry))
        physical->mappings++;
    else
        free(mapping);
    return status;
}

/* One call may unmap several neighbours. */
int cuda_unmap_physical(char *address, size_t size)
{
    int status = cuda_proceed(cuda_current);
    SCOPED_LOCK(LOCK_PROGRAMS);
    for (size_t done = 0; cuda_has_freed(status) && done < size;) {
        struct mapping *mapping = (struct mapping *)table_find(&mappings, address + done);
        if (!mapping)
            break;
        done += mapping->size;
        table_remove(&mappings, &mapping->entry);
        mapping->physical->mappings--;
        free_if_unused(mapping->physical);
        free(mapping);
    }
    return status;
}

/* A pool's first allocation has the address of its reservation, so that is entered one byte on. */
int cuda_reserve_addresses(char **address)
{
    int status = cuda_proceed(cuda_current);
    if (status == GPU_SUCCESS)
        cuda_track(cuda_current, (struct place){cuda_place(cuda_current).device, NULL},
                   *address + 1, 0);
    return status;
}

int cuda_free_addresses(char *address)
{
    return cuda_destroy((void *)((uintptr_t)address + 1));
}
