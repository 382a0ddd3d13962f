#include "cuda/state/pools.h"

#include "base/hash_table.h"
#include "runtime/locks.h"

#include <stdlib.h>

struct memory_pool {
    const void *handle;
    struct memory_home home;
    UT_hash_handle hh;
};

static struct memory_pool *pools;

struct memory_home memory_home_of(int allocation_type, struct memory_location location)
{
    /* A host's location has an id too, which is that of a NUMA node. */
    int device = location.type == LOCATION_DEVICE ? location.id : 0;
    if (allocation_type == ALLOCATION_MANAGED)
        return (struct memory_home){KIND_MANAGED, device};
    return (struct memory_home){location.type > LOCATION_DEVICE ? KIND_HOST : KIND_DEVICE, device};
}

void pool_remove(const void *handle)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    struct memory_pool *pool = TABLE_FIND(pools, handle, handle);
    if (pool) {
        TABLE_REMOVE(pools, pool);
        free(pool);
    }
}

void pool_add(const void *handle, struct memory_home home)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    struct memory_pool *pool = TABLE_FIND(pools, handle, handle);
    if (pool) {
        pool->home = home;
    } else if ((pool = malloc(sizeof *pool))) {
        *pool = (struct memory_pool){handle, .home = home};
        if (!TABLE_ADD(pools, handle, pool))
            free(pool);
    }
}

bool pool_find(const void *handle, struct memory_home *home)
{
    SCOPED_QUICK_LOCK(LOCK_VIRTUAL_MEMORY);
    const struct memory_pool *pool = TABLE_FIND(pools, handle, handle);
    if (pool)
        *home = pool->home;
    return pool != NULL;
}
