/*
 * Nearly every GPU call looks a record up, from any thread, so this is not a uthash table, whose
 * readers need a lock. It has open addressing, only ever gains entries, and is at most half full.
 * An outgrown index is kept, as a reader may still be in it. Such a reader can miss a new record,
 * so the writer looks again under the lock before it adds one.
 */
#include "runtime/trace_index.h"

#include "base/hash.h"
#include "runtime/own_memory.h"

#include <stdlib.h>

enum {
    FIRST_SIZE = 256
};

_Static_assert((FIRST_SIZE & (FIRST_SIZE - 1)) == 0, "a hash is cut to a position by a mask");

struct index {
    struct index *outgrown;
    size_t size;
    struct slot {
        struct trace_record *_Atomic record; /* stored last */
        uint64_t hash;
    } slots[];
};

static struct index *_Atomic current_index;
static size_t record_count;

static void insert(struct index *index, struct trace_record *record, uint64_t hash)
{
    size_t at = hash & (index->size - 1);
    while (index->slots[at].record)
        at = (at + 1) & (index->size - 1);
    index->slots[at].hash = hash;
    index->slots[at].record = record;
}

bool trace_index_make_room(void)
{
    struct index *old = current_index;
    if (old && record_count < old->size / 2)
        return true;
    size_t size = old ? 2 * old->size : FIRST_SIZE;
    struct index *grown = calloc(1, sizeof *grown + size * sizeof(struct slot));
    if (!grown)
        return false;
    own_memory_add((int64_t)(size * sizeof(struct slot)));
    grown->outgrown = old;
    grown->size = size;
    for (size_t i = 0; old && i < old->size; i++) {
        if (old->slots[i].record)
            insert(grown, old->slots[i].record, old->slots[i].hash);
    }
    current_index = grown;
    return true;
}

/* Unlike in hash_bytes(), no multiplication waits for the one before. A stack has many words. */
static uint64_t identity_hash(const struct trace_record *model, size_t identity_size)
{
    const char *bytes = (const char *)(model + 1);
    size_t size = identity_size - sizeof *model;
    uint64_t hash = model->type;
    for (uint64_t word; size >= sizeof word; size -= sizeof word, bytes += sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash << 27 | hash >> 37) + word * HASH_MULTIPLIER;
    }
    return hash_bytes(hash, bytes, size);
}

struct trace_record *trace_index_find(const struct trace_record *model, size_t identity_size)
{
    struct index *index = current_index;
    if (!index)
        return NULL;
    uint64_t hash = identity_hash(model, identity_size);
    for (size_t at = hash & (index->size - 1);; at = (at + 1) & (index->size - 1)) {
        struct trace_record *record = index->slots[at].record;
        if (!record)
            return NULL;
        if (index->slots[at].hash == hash && record->type == model->type &&
            record->size == model->size &&
            memcmp(record + 1, model + 1, identity_size - sizeof *model) == 0)
            return record;
    }
}

void trace_index_add(struct trace_record *record, size_t identity_size)
{
    insert(current_index, record, identity_hash(record, identity_size));
    record_count++;
}

void trace_index_clear(void)
{
    for (size_t i = 0; current_index && i < current_index->size; i++)
        current_index->slots[i].record = NULL;
    record_count = 0;
}
