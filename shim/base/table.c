#include "base/table.h"

#include "base/hash.h"

#include <stdlib.h>

static struct table_entry **bucket_of(const struct table *table, const void *key)
{
    return &table->buckets[hash_pointer(key) & (table->bucket_count - 1)];
}

static void push(struct table *table, struct table_entry *entry)
{
    struct table_entry **bucket = bucket_of(table, entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct table *table)
{
    struct table old = *table;
    size_t bucket_count = old.bucket_count ? 2 * old.bucket_count : 16;
    struct table_entry **buckets = calloc(bucket_count, sizeof(struct table_entry *));
    if (!buckets)
        return;
    table->buckets = buckets;
    table->bucket_count = bucket_count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        while (old.buckets[i]) {
            struct table_entry *entry = old.buckets[i];
            old.buckets[i] = entry->next;
            push(table, entry);
        }
    }
    free(old.buckets);
}

bool table_insert(struct table *table, struct table_entry *entry)
{
    if (table->count >= table->bucket_count)
        grow(table);
    if (!table->buckets)
        return false;
    push(table, entry);
    table->count++;
    return true;
}

void table_remove(struct table *table, struct table_entry *entry)
{
    struct table_entry **link = bucket_of(table, entry->key);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}

static struct table_entry *first_with_key(struct table_entry *entry, const void *key)
{
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

struct table_entry *table_find(const struct table *table, const void *key)
{
    return table->buckets ? first_with_key(*bucket_of(table, key), key) : NULL;
}

struct table_entry *table_find_next(const struct table_entry *entry)
{
    return first_with_key(entry->next, entry->key);
}

void table_visit(struct table *table, void (*visit)(struct table_entry *entry, void *context),
                 void *context)
{
    for (size_t i = 0; i < table->bucket_count; i++) {
        for (struct table_entry *entry = table->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            visit(entry, context);
        }
    }
}
