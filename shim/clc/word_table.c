/* Open addressing, at most half full. uthash cannot take its memory from an arena. */
#include "clc/word_table.h"

#include "base/hash.h"

enum {
    FIRST_SIZE = 16
};

struct word_entry {
    const char *word;
    void *value;
};

static struct word_entry *entry_for(const struct word_table *table, const char *word)
{
    size_t at = hash_string(0, word) & (table->size - 1);
    while (table->entries[at].word && strcmp(table->entries[at].word, word) != 0)
        at = (at + 1) & (table->size - 1);
    return &table->entries[at];
}

void *word_table_find(const struct word_table *table, const char *word)
{
    return table->size > 0 ? entry_for(table, word)->value : NULL;
}

static void grow(struct arena *arena, struct word_table *table)
{
    size_t size = MAX(FIRST_SIZE, 2 * table->size);
    struct word_table grown = {arena_alloc(arena, size * sizeof *grown.entries), size,
                               table->count};
    for (size_t i = 0; i < table->size; i++) {
        if (table->entries[i].word)
            *entry_for(&grown, table->entries[i].word) = table->entries[i];
    }
    *table = grown;
}

void word_table_put(struct arena *arena, struct word_table *table, const char *word, void *value)
{
    if (table->count >= table->size / 2)
        grow(arena, table);
    struct word_entry *entry = entry_for(table, word);
    table->count += !entry->word;
    *entry = (struct word_entry){word, value};
}
