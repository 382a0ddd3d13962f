#include "opencl/state/decisions.h"

#include "runtime/locks.h"

#include <stdlib.h>

enum {
    MOST_DECISIONS_OF_A_KERNEL = 256
};

/* Both tables are keyed by a hash. Two keys with one hash share a place, and are told apart. */
struct kernel_decisions {
    uint64_t name_hash;
    struct decision *table;
    uint64_t uses;
    UT_hash_handle hh;
};

struct decision *decision_copy(const struct decision *model)
{
    struct decision copy = *model;
    copy.references = 1;
    const char **texts[] = {&copy.key.kernel, &copy.device_name, &copy.problem, &copy.reason,
                            &copy.advice};
    size_t size = sizeof copy;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
    struct decision *decision = malloc(size);
    if (!decision)
        return NULL;
    size_t used = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        size_t length = *texts[i] ? strlen(*texts[i]) + 1 : 0;
        if (length > 0)
            *texts[i] = memcpy(decision->texts + used, *texts[i], length);
        used += length;
    }
    memcpy(decision, &copy, offsetof(struct decision, texts));
    variant_ref(decision->variant);
    return decision;
}

void decision_unref(struct decision **decision)
{
    if (*decision && --(*decision)->references == 0) {
        variant_unref((*decision)->variant);
        free(*decision);
    }
    *decision = NULL;
}

static bool keys_equal(const struct decision_key *a, const struct decision_key *b)
{
    return a->device == b->device && ndranges_equal(&a->ndrange, &b->ndrange) &&
           memcmp(&a->extent, &b->extent, sizeof a->extent) == 0 && a->parts == b->parts &&
           a->is_size_implied == b->is_size_implied && a->is_outdated == b->is_outdated &&
           a->why_no_rebuild == b->why_no_rebuild && strcmp(a->kernel, b->kernel) == 0;
}

static uint64_t hash_of(const struct decision_key *key)
{
    const struct ndrange *range = &key->ndrange;
    const uint64_t words[] = {(uintptr_t)key->device,
                              (uintptr_t)key->why_no_rebuild,
                              range->local[0],
                              range->local[1],
                              range->local[2],
                              key->parts,
                              range->dimensions << 5 | range->has_local << 4 | range->is_even << 3 |
                                  range->has_offset << 2 | key->is_size_implied << 1 |
                                  key->is_outdated};
    return hash_bytes(hash_bytes(0, words, sizeof words), &key->extent, sizeof key->extent);
}

static struct decision *find_exactly(struct decisions *decisions, const struct decision_key *key)
{
    uint64_t name_hash = hash_string(0, key->kernel);
    uint64_t hash = hash_of(key);
    SCOPED_QUICK_LOCK(LOCK_DECISIONS);
    struct kernel_decisions *kernel = TABLE_FIND(decisions->kernels, name_hash, name_hash);
    struct decision *decision = kernel ? TABLE_FIND(kernel->table, hash, hash) : NULL;
    if (!decision || !keys_equal(&decision->key, key))
        return NULL;
    decision->last_use = ++kernel->uses;
    decision->references++;
    return decision;
}

struct decision *decisions_find(struct decisions *decisions, const struct decision_key *key)
{
    struct decision *decision = decisions->has_extents ? find_exactly(decisions, key) : NULL;
    struct decision_key for_any = *key;
    for_any.extent = (struct launch_extent){0};
    return decision ? decision : find_exactly(decisions, &for_any);
}

static struct kernel_decisions *find_or_add_kernel(struct decisions *decisions, const char *name)
{
    uint64_t name_hash = hash_string(0, name);
    struct kernel_decisions *kernel = TABLE_FIND(decisions->kernels, name_hash, name_hash);
    if (kernel || !(kernel = calloc(1, sizeof *kernel)))
        return kernel;
    kernel->name_hash = name_hash;
    if (TABLE_ADD(decisions->kernels, name_hash, kernel))
        return kernel;
    free(kernel);
    return NULL;
}

static struct decision *least_recently_used(const struct kernel_decisions *kernel)
{
    struct decision *least = kernel->table;
    TABLE_FOR_EACH (kernel->table, decision)
        least = decision->last_use < least->last_use ? decision : least;
    return least;
}

/* Returns the table's reference to the decision that had to go, or NULL. */
static struct decision *put(struct decisions *decisions, struct decision *decision)
{
    SCOPED_LOCK(LOCK_DECISIONS);
    struct kernel_decisions *kernel = find_or_add_kernel(decisions, decision->key.kernel);
    if (!kernel)
        return NULL;
    decision->hash = hash_of(&decision->key);
    decision->last_use = ++kernel->uses;
    struct decision *evicted = TABLE_FIND(kernel->table, hash, decision->hash);
    if (!evicted && HASH_COUNT(kernel->table) >= MOST_DECISIONS_OF_A_KERNEL)
        evicted = least_recently_used(kernel);
    if (evicted)
        TABLE_REMOVE(kernel->table, evicted);
    decision->references += TABLE_ADD(kernel->table, hash, decision);
    return evicted;
}

void decisions_add(struct decisions *decisions, struct decision *decision)
{
    if (decision->key.why_no_rebuild)
        decisions->has_doubted = true;
    if (decision_has_extent(decision))
        decisions->has_extents = true;
    decisions->has_any = true;
    /* Outside the lock, since releasing a variant calls the driver. */
    struct decision *evicted = put(decisions, decision);
    decision_unref(&evicted);
}

void decisions_free(struct decisions *decisions)
{
    TABLE_FOR_EACH (decisions->kernels, kernel) {
        TABLE_FOR_EACH (kernel->table, decision) {
            TABLE_REMOVE(kernel->table, decision);
            decision_unref(&decision);
        }
        TABLE_REMOVE(decisions->kernels, kernel);
        free(kernel);
    }
}
