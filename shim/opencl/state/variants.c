#include "opencl/state/variants.h"

#include "runtime/locks.h"

#include <stdlib.h>

static struct variant *all_variants;

void variants_add(struct variant **list, struct variant *variant)
{
    variant->next = *list;
    *list = variant;
    SCOPED_LOCK(LOCK_VARIANTS);
    variant->next_in_process = all_variants;
    all_variants = variant;
}

const struct variant *variants_find(const struct variant *list, cl_device_id device,
                                    const struct text *key)
{
    while (list && !(list->device == device && strcmp(list->key.data, key->data) == 0))
        list = list->next;
    return list;
}

static void remove_from_process(const struct variant *variant)
{
    SCOPED_LOCK(LOCK_VARIANTS);
    struct variant **link = &all_variants;
    while (*link != variant)
        link = &(*link)->next_in_process;
    *link = variant->next_in_process;
}

void variants_free(struct variant *list)
{
    while (list) {
        struct variant *variant = list;
        list = variant->next;
        remove_from_process(variant);
        variant->release(variant->handle);
        text_free(&variant->key);
        free(variant);
    }
}

cl_uint variants_references(cl_context context)
{
    SCOPED_LOCK(LOCK_VARIANTS);
    cl_uint count = 0;
    for (const struct variant *variant = all_variants; variant; variant = variant->next_in_process)
        count += variant->context == context ? variant->context_references : 0;
    return count;
}
