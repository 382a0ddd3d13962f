/*
 * In-memory tables, by uthash. Include this header and never <uthash.h>, whose default is to exit
 * when memory runs out.
 *
 * An item has a member `UT_hash_handle hh` and a key: a pointer, a number, or a struct with no
 * padding. A table is a pointer to an item, and starts out NULL. Keys must not repeat. The caller
 * owns the items and does the locking.
 */
#pragma once

#include "base/hash.h"

static inline unsigned hash_table_key(const void *key, size_t size)
{
    if (size != sizeof(void *))
        return (unsigned)hash_bytes(0, key, size);
    const void *pointer;
    memcpy(&pointer, key, sizeof pointer);
    return (unsigned)hash_pointer(pointer);
}

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = hash_table_key(key, size))
#include <uthash.h>

/* Adds `item` under its member `field`. False if memory ran out, which leaves the table as it was.
 */
#define TABLE_ADD(table, field, item)                                        \
    ({                                                                       \
        HASH_ADD(hh, table, field, sizeof(__typeof__((item)->field)), item); \
        (item)->hh.tbl != NULL;                                              \
    })

/* The item whose member `field` equals `value`, or NULL. */
#define TABLE_FIND(table, field, value)                                      \
    ({                                                                       \
        __typeof__((table)->field) wanted_ = (value);                        \
        __typeof__(*(table)) *found_;                                        \
        HASH_FIND(hh, table, &wanted_, sizeof(__typeof__(wanted_)), found_); \
        found_;                                                              \
    })

/* The test tells the static analyser that only the first item has none before it. */
#define TABLE_REMOVE(table, item)                    \
    do {                                             \
        if (((item) == (table)) != !(item)->hh.prev) \
            __builtin_unreachable();                 \
        HASH_DELETE(hh, table, item);                \
    } while (0)

/* Declares `item` and visits each, oldest first. The body may remove and free `item`. */
#define TABLE_FOR_EACH(table, item)                          \
    for (__typeof__(*(table)) *item = (table), *next_##item; \
         item && (next_##item = item->hh.next, true); item = next_##item)
