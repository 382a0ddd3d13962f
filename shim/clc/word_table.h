/* A hash table from words to pointers, in an arena. It starts out zeroed. */
#pragma once

#include "base/arena.h"

struct word_table {
    struct word_entry *entries;
    size_t size;
    size_t count;
};

/* NULL if the word has no value. */
void *word_table_find(const struct word_table *table, const char *word);
/* Sets or replaces its value. The word is not copied, and must last as long as the table. */
void word_table_put(struct arena *arena, struct word_table *table, const char *word, void *value);
