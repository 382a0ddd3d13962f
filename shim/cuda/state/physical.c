#include "cuda/state/physical.h"

#include "base/hash_table.h"
#include "cuda/state/objects.h"
#include "runtime/locks.h"

#include <stdlib.h>

struct physical {
    uint64_t handle;
    bool owns_handle; /* it is in the table; false once the driver has reused the handle */
    size_t references;
    size_t mappings;
    UT_hash_handle hh;
};

struct mapping {
    const char *address;
    size_t size;
    struct physical *physical;
    UT_hash_handle hh;
};

static struct physical *physicals;
static struct mapping *mappings;

struct physical *physical_new(void)
{
    return calloc(1, sizeof(struct physical));
}

static void give_up_handle(struct physical *physical)
{
    if (physical && physical->owns_handle) {
        TABLE_REMOVE(physicals, physical);
        physical->owns_handle = false;
    }
}

bool physical_add(struct physical *physical, uint64_t handle)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    give_up_handle(TABLE_FIND(physicals, handle, handle));
    *physical = (struct physical){.handle = handle, .owns_handle = true, .references = 1};
    return TABLE_ADD(physicals, handle, physical);
}

static void free_if_unused(struct cuda_call *call, struct physical *physical)
{
    if (physical->references > 0 || physical->mappings > 0)
        return;
    give_up_handle(physical);
    cuda_untrack(call, physical);
    free(physical);
}

bool physical_ref(uint64_t handle)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    struct physical *physical = TABLE_FIND(physicals, handle, handle);
    if (physical)
        physical->references++;
    return physical != NULL;
}

void physical_unref(struct cuda_call *call, uint64_t handle)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    struct physical *physical = TABLE_FIND(physicals, handle, handle);
    if (physical && physical->references > 0) {
        physical->references--;
        free_if_unused(call, physical);
    }
}

void physical_map(uint64_t handle, const char *address, size_t size)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    struct physical *physical = TABLE_FIND(physicals, handle, handle);
    struct mapping *mapping = physical ? malloc(sizeof *mapping) : NULL;
    if (!mapping)
        return;
    *mapping = (struct mapping){address, size, .physical = physical};
    if (TABLE_ADD(mappings, address, mapping))
        physical->mappings++;
    else
        free(mapping);
}

/* One call may unmap several neighbours. */
void physical_unmap(struct cuda_call *call, const char *address, size_t size)
{
    SCOPED_LOCK(LOCK_VIRTUAL_MEMORY);
    for (size_t done = 0; done < size;) {
        struct mapping *mapping = TABLE_FIND(mappings, address, address + done);
        if (!mapping)
            return;
        done += mapping->size;
        TABLE_REMOVE(mappings, mapping);
        mapping->physical->mappings--;
        free_if_unused(call, mapping->physical);
        free(mapping);
    }
}
