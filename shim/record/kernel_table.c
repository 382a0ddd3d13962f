#include "record/kernel_table.h"

#include "record/counters.h"
#include "runtime/locks.h"

static struct kernel_entry *kernels[KERNEL_API_COUNT];

static struct kernel_entry *take(enum kernel_api api, const void *handle)
{
    struct kernel_entry *entry = TABLE_FIND(kernels[api], handle, handle);
    if (entry)
        TABLE_REMOVE(kernels[api], entry);
    return entry;
}

bool kernel_table_add(enum kernel_api api, struct kernel_entry *entry)
{
    SCOPED_LOCK(LOCK_KERNEL_TABLE);
    entry->replaced = take(api, entry->handle);
    return TABLE_ADD(kernels[api], handle, entry);
}

struct kernel_entry *kernel_table_find(enum kernel_api api, const void *handle)
{
    SCOPED_QUICK_LOCK(LOCK_KERNEL_TABLE);
    return TABLE_FIND(kernels[api], handle, handle);
}

struct kernel_entry *kernel_table_take(enum kernel_api api, const void *handle)
{
    SCOPED_LOCK(LOCK_KERNEL_TABLE);
    return take(api, handle);
}

void kernel_count_launch(struct kernel_entry *kernel)
{
    counter_add_launch(&kernel->record, kernel->name);
}
