#include "record/kernel_table.h"

#include "record/counters.h"
#include "runtime/locks.h"

/* Every launch and argument looks here, so threads with their own kernels seldom share a lock. */
static struct kernel_entry *kernels[KERNEL_SHARDS][KERNEL_API_COUNT];

/* By the high bits of the hash, since the table goes by the low ones. */
static unsigned shard_of(const void *handle)
{
    return (unsigned)(hash_pointer(handle) >> 32) % KERNEL_SHARDS;
}

static struct kernel_entry *take(enum kernel_api api, const void *handle)
{
    struct kernel_entry **table = &kernels[shard_of(handle)][api];
    struct kernel_entry *entry = TABLE_FIND((*table), handle, handle);
    if (entry)
        TABLE_REMOVE((*table), entry);
    return entry;
}

bool kernel_table_add(enum kernel_api api, struct kernel_entry *entry)
{
    unsigned shard = shard_of(entry->handle);
    SCOPED_LOCK(LOCK_KERNEL_TABLE + shard);
    entry->replaced = take(api, entry->handle);
    return TABLE_ADD(kernels[shard][api], handle, entry);
}

struct kernel_entry *kernel_table_find(enum kernel_api api, const void *handle)
{
    unsigned shard = shard_of(handle);
    SCOPED_QUICK_LOCK(LOCK_KERNEL_TABLE + shard);
    return TABLE_FIND(kernels[shard][api], handle, handle);
}

struct kernel_entry *kernel_table_take(enum kernel_api api, const void *handle)
{
    SCOPED_LOCK(LOCK_KERNEL_TABLE + shard_of(handle));
    return take(api, handle);
}

void kernel_count_launch(struct kernel_entry *kernel)
{
    counter_add_launch(&kernel->record, kernel->name);
}
