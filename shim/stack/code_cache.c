/*
 * Finding a line means decoding a table from its start, and naming a function means interning two
 * strings. Both cost more than the GPU call, so the answers are kept.
 *
 * Without the GIL no reference to a code object can be held, so it may be freed, and another made
 * at its address. An entry therefore has a copy of the contents, which is compared at every use.
 */
#include "stack/code_cache.h"

#include "base/hash_table.h"
#include "runtime/host.h"
#include "runtime/own_memory.h"

#include <stdlib.h>

enum {
    MOST_BYTES = 512 * 1024,
    LINES_TRIED = 4
};

struct known_code {
    const void *address;
    UT_hash_handle hh;
    size_t size;
    struct code_facts facts;
    struct code_contents contents;
    char copies[];
};

static bool are_equal(const struct code_contents *a, const struct code_contents *b)
{
    for (size_t i = 0; i < CODE_PARTS; i++) {
        if (a->parts[i].size != b->parts[i].size ||
            memcmp(a->parts[i].bytes, b->parts[i].bytes, a->parts[i].size) != 0)
            return false;
    }
    return a->first_line == b->first_line;
}

static void forget(struct code_cache *cache, struct known_code *known)
{
    TABLE_REMOVE(cache->table, known);
    cache->bytes -= known->size;
    own_memory_add(-(int64_t)known->size);
    free(known);
}

void code_cache_clear(struct code_cache *cache)
{
    SCOPED_UNINTERRUPTED;
    TABLE_FOR_EACH (cache->table, known)
        forget(cache, known);
}

RARE static struct code_facts *replace(struct code_cache *cache, struct known_code *stale,
                                       const void *code, const struct code_contents *contents)
{
    size_t size = sizeof(struct known_code);
    for (size_t i = 0; i < CODE_PARTS; i++)
        size += contents->parts[i].size;
    if (size > MOST_BYTES / 4)
        return NULL;
    SCOPED_UNINTERRUPTED;
    if (stale)
        forget(cache, stale);
    while (cache->table && cache->bytes + size > MOST_BYTES)
        forget(cache, cache->table);

    struct known_code *known = malloc(size);
    if (!known)
        return NULL;
    *known = (struct known_code){code, .size = size, .contents = *contents};
    char *copy = known->copies;
    for (size_t i = 0; i < CODE_PARTS; i++) {
        known->contents.parts[i].bytes = copy;
        copy = mempcpy(copy, contents->parts[i].bytes, contents->parts[i].size);
    }
    if (!TABLE_ADD(cache->table, address, known)) {
        free(known);
        return NULL;
    }
    cache->bytes += size;
    own_memory_add((int64_t)size);
    return &known->facts;
}

struct code_facts *code_cache_find(struct code_cache *cache, const void *code,
                                   const struct code_contents *contents)
{
    struct known_code *known = TABLE_FIND(cache->table, address, code);
    return known && are_equal(&known->contents, contents) ? &known->facts
                                                          : replace(cache, known, code, contents);
}

struct code_line *code_line_at(struct code_facts *facts, int offset)
{
    size_t first = (size_t)hash_mix(0, (uint64_t)offset);
    struct code_line *slot = NULL;
    for (size_t i = 0; i < LINES_TRIED && (!slot || slot->line); i++) {
        slot = &facts->lines[(first + i) % CODE_LINES];
        if (slot->offset == offset)
            return slot;
    }
    PUBLISH(slot->line, 0);
    PUBLISH(slot->offset, offset);
    return slot;
}
