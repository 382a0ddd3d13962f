#include "ledger/objects.h"

#include "runtime/own_memory.h"

#include <stdlib.h>

enum {
    OBJECTS_PER_BLOCK = 64
};

/* A table has the oldest object of each key. The others follow its `next`, newest first. */
static struct shard {
    _Alignas(CACHE_LINE) struct object *tables[FAMILY_COUNT];
    struct object *spare;
    struct later_site *spare_sites;
} shards[OBJECT_SHARDS];

static size_t shard_of(const void *handle)
{
    return hash_pointer(handle) % OBJECT_SHARDS;
}

static struct object **table_of(enum family family, struct object_key key)
{
    return &shards[shard_of(key.handle)].tables[family];
}

static struct object *find_oldest(enum family family, struct object_key key)
{
    struct object *table = *table_of(family, key);
    return TABLE_FIND(table, key, key);
}

static void push(struct object **list, struct object *object)
{
    object->next = *list;
    *list = object;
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
    struct object **table = table_of(object->family, object->key);
    object->next = NULL;
    return TABLE_ADD(*table, key, object);
}

struct object *objects_find(enum family family, struct object_key key)
{
    struct object *oldest = find_oldest(family, key);
    return oldest && oldest->next ? oldest->next : oldest;
}

void objects_remove(struct object *object)
{
    struct object **table = table_of(object->family, object->key);
    struct object *oldest = find_oldest(object->family, object->key);
    if (object == oldest)
        TABLE_REMOVE(*table, object);
    else
        oldest->next = object->next;
    object->serial++;
}

void objects_visit(void (*visit)(enum family family, struct object_key key, const void *context),
                   const void *context)
{
    for (size_t i = 0; i < OBJECT_SHARDS; i++) {
        SCOPED_LOCK(LOCK_OBJECTS + i);
        for (enum family family = 0; family < FAMILY_COUNT; family++) {
            TABLE_FOR_EACH (shards[i].tables[family], oldest)
                visit(family, oldest->key, context);
        }
    }
}
