#include "ledger/allocations.h"

#include "ledger/objects.h"

struct search {
    uintptr_t address;
    enum trace_kind kind;
    struct allocation *found;
};

static void consider(enum family family, struct object_key key, const void *context)
{
    const struct search *search = context;
    uintptr_t start = (uintptr_t)key.handle;
    if (family != FAMILY_ALLOCATION || start > search->address)
        return;
    const struct object *object = objects_find(family, key);
    if (object && object->kind == search->kind && search->address - start < object->bytes)
        *search->found = (struct allocation){start, object->bytes};
}

bool ledger_allocation_at(uintptr_t address, enum trace_kind kind, struct allocation *found)
{
    *found = (struct allocation){0};
    objects_visit(consider, &(struct search){address, kind, found});
    return found->size > 0;
}
