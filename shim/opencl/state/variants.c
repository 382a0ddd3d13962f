#include "opencl/state/variants.h"

#include "runtime/locks.h"

#include <stdlib.h>

static struct variant *variants;

static uint64_t hash_of(struct variant_place place, const struct text *key)
{
    return hash_bytes(hash_bytes(0, &place, sizeof place), key->data, key->length);
}

static void discard(struct variant *variant)
{
    variant->release(variant->handle);
    text_free(&variant->key);
    text_free(&variant->source);
    text_free(&variant->options);
    free(variant);
}

static bool enter(struct variant *variant)
{
    SCOPED_LOCK(LOCK_VARIANTS);
    return !TABLE_FIND(variants, hash, variant->hash) && TABLE_ADD(variants, hash, variant);
}

struct variant *variant_add(struct variant *variant)
{
    variant->references = 1;
    variant->hash = hash_of(variant->place, &variant->key);
    if (enter(variant))
        return variant;
    discard(variant);
    return NULL;
}

struct variant *variant_find(struct variant_place place, const struct text *key)
{
    uint64_t hash = hash_of(place, key);
    SCOPED_LOCK(LOCK_VARIANTS);
    struct variant *variant = TABLE_FIND(variants, hash, hash);
    if (!variant || memcmp(&variant->place, &place, sizeof place) != 0 ||
        strcmp(variant->key.data, key->data) != 0)
        return NULL;
    variant->references++;
    return variant;
}

struct variant *variant_ref(struct variant *variant)
{
    SCOPED_LOCK(LOCK_VARIANTS);
    if (variant)
        variant->references++;
    return variant;
}

static bool drop_last_reference(struct variant *variant)
{
    SCOPED_LOCK(LOCK_VARIANTS);
    if (--variant->references > 0)
        return false;
    TABLE_REMOVE(variants, variant);
    return true;
}

void variant_unref(struct variant *variant)
{
    if (variant && drop_last_reference(variant))
        discard(variant);
}

cl_uint variants_references(cl_context context)
{
    SCOPED_LOCK(LOCK_VARIANTS);
    cl_uint count = 0;
    TABLE_FOR_EACH (variants, variant)
        count += variant->place.context == context ? variant->context_references : 0;
    return count;
}
