/* A hash table keyed by handle, whose entries are embedded in the caller's structs. Not locked. */
#pragma once

#include "base/base.h"

struct table_entry {
    struct table_entry *next;
    const void *key;
};

struct table {
    struct table_entry **buckets;
    size_t bucket_count;
    size_t count;
};

/* Keys may repeat. Returns false when out of memory. */
bool table_insert(struct table *table, struct table_entry *entry);
void table_remove(struct table *table, struct table_entry *entry);
struct table_entry *table_find(const struct table *table, const void *key);
/* Another entry with the same key, or NULL. */
struct table_entry *table_find_next(const struct table_entry *entry);
/* `visit` may remove the entry that it is given. */
void table_visit(struct table *table, void (*visit)(struct table_entry *entry, void *context),
                 void *context);
