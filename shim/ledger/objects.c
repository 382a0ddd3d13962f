/*
 * The tables are not uthash's, because they are changed under a quick lock. Here an object joins or
 * leaves with one store, and the heap is used only when a table grows.
 */
#include "ledger/objects.h"

#include "base/hash.h"
#include "runtime/own_memory.h"

#include <stdlib.h>

enum {
    OBJECTS_PER_BLOCK = 64,
    FIRST_BUCKETS = 16
};

/* A table has the oldest object of each key. The others follow its `next`, newest first. */
struct table {
    struct object **buckets;
    size_t bucket_count; /* 0 or a power of two */
    size_t count;        /* it only decides when to grow, and may be too high after a jump */
};

static struct shard {
    _Alignas(CACHE_LINE) struct table tables[FAMILY_COUNT];
    struct object *spare;
    struct later_site *spare_sites;
} shards[OBJECT_SHARDS];

static size_t shard_of(const void *handle)
{
    return hash_pointer(handle) % OBJECT_SHARDS;
}

static struct table *table_of(enum family family, struct object_key key)
{
    return &shards[shard_of(key.handle)].tables[family];
}

/* The link that leads to the key's oldest object, or else the one that ends its bucket. */
static struct object **link_to(const struct table *table, struct object_key key)
{
    size_t hash = hash_pointer(key.handle) / OBJECT_SHARDS;
    struct object **link = &table->buckets[hash & (table->bucket_count - 1)];
    while (*link && memcmp(&(*link)->key, &key, sizeof key) != 0)
        link = &(*link)->neighbour;
    return link;
}

static struct object *find_oldest(enum family family, struct object_key key)
{
    const struct table *table = table_of(family, key);
    return table->buckets ? *link_to(table, key) : NULL;
}

static void append(const struct table *table, struct object *object)
{
    object->neighbour = NULL;
    PUBLISH(*link_to(table, object->key), object);
}

/* Without memory the table stays as it is. */
RARE static void grow(struct table *table)
{
    SCOPED_UNINTERRUPTED;
    size_t bucket_count = MAX(2 * table->bucket_count, FIRST_BUCKETS);
    struct table larger = {calloc(bucket_count, sizeof(struct object *)), bucket_count,
                           table->count};
    if (!larger.buckets)
        return;
    own_memory_add((int64_t)((bucket_count - table->bucket_count) * sizeof(struct object *)));
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct object *object = table->buckets[i], *following; object; object = following) {
            following = object->neighbour;
            append(&larger, object);
        }
    }
    free(table->buckets);
    *table = larger;
}

static void push(struct object **list, struct object *object)
{
    object->next = *list;
    PUBLISH(*list, object);
}

enum lock objects_lock(const void *handle)
{
    return (enum lock)(LOCK_OBJECTS + shard_of(handle));
}

struct object *object_new(enum family family, struct object_key key)
{
    struct shard *shard = &shards[shard_of(key.handle)];
    if (!shard->spare) {
        struct object *block = calloc(OBJECTS_PER_BLOCK, sizeof *block);
        if (!block)
            return NULL;
        own_memory_add(OBJECTS_PER_BLOCK * sizeof *block);
        for (size_t i = 0; i < OBJECTS_PER_BLOCK; i++)
            push(&shard->spare, &block[i]);
    }
    struct object *object = shard->spare;
    shard->spare = object->next;
    object->family = (uint8_t)family;
    object->key = key;
    return object;
}

void object_recycle(struct object *object)
{
    push(&shards[shard_of(object->key.handle)].spare, object);
}

struct later_site **objects_spare_sites(const struct object *object)
{
    return &shards[shard_of(object->key.handle)].spare_sites;
}

bool objects_insert(struct object *object)
{
    struct object *oldest = find_oldest(object->family, object->key);
    if (oldest) {
        push(&oldest->next, object);
        return true;
    }
    struct table *table = table_of(object->family, object->key);
    if (table->count >= table->bucket_count)
        grow(table);
    if (!table->buckets)
        return false;
    object->next = NULL;
    table->count++;
    append(table, object);
    return true;
}

struct object *objects_find(enum family family, struct object_key key)
{
    struct object *oldest = find_oldest(family, key);
    return oldest && oldest->next ? oldest->next : oldest;
}

void objects_remove(struct object *object)
{
    struct table *table = table_of(object->family, object->key);
    struct object **link = link_to(table, object->key);
    if (object == *link) {
        PUBLISH(*link, object->neighbour);
        PUBLISH(table->count, table->count - 1);
    } else {
        PUBLISH((*link)->next, object->next);
    }
    object->serial++;
}

void objects_visit(void (*visit)(enum family family, struct object_key key, const void *context),
                   const void *context)
{
    for (size_t i = 0; i < OBJECT_SHARDS; i++) {
        SCOPED_LOCK(LOCK_OBJECTS + i);
        for (enum family family = 0; family < FAMILY_COUNT; family++) {
            const struct table *table = &shards[i].tables[family];
            for (size_t bucket = 0; bucket < table->bucket_count; bucket++) {
                for (struct object *oldest = table->buckets[bucket], *following; oldest;
                     oldest = following) {
                    following = oldest->neighbour;
                    visit(family, oldest->key, context);
                }
            }
        }
    }
}
