/*
 * The ledger's store: a record for each object that the program holds, found by its handle.
 *
 * Handles are spread over shards, each with a lock, so that threads seldom wait for each other.
 * Everything here but objects_visit() needs the handle's lock, which also guards its records.
 *
 * A record is reused but never freed. So a link to one can be followed without any lock, and its
 * serial number then tells whether it is still the same object.
 */
#pragma once

#include "ledger/ledger.h"
#include "ledger/references.h"
#include "runtime/locks.h"

struct object_key {
    const void *handle;
    const void *mapped_from; /* the owner of a mapping; NULL in the other families */
};

struct object {
    /* The store's own. */
    struct object *neighbour; /* the next in its bucket */
    struct object *next;      /* another with the same key, or another spare one */
    _Atomic uint32_t serial;  /* changes when the object leaves the store */

    _Atomic trace_ref counted_at; /* the oldest site, for readers of links */
    struct object_key key;
    struct references references;
    uint64_t bytes;
    union {
        const void *owner;             /* while held */
        struct trace_unfreed *unfreed; /* while the driver has yet to free it */
    };
    struct object_link referrers[2]; /* the oldest and the newest */
    trace_ref made_at;               /* 0 if its creation was not seen */
    uint8_t family;
    uint8_t kind;
    _Atomic uint8_t fate;
};

_Static_assert(KIND_COUNT <= UINT8_MAX, "an object's kind is kept in a byte");

enum lock objects_lock(const void *handle);

/* A record with only its key and family set, not yet in the store. NULL when out of memory. */
struct object *object_new(enum family family, struct object_key key);
/* Takes back a record that is not in the store. */
void object_recycle(struct object *object);
/* The list that the functions of references.h need for this object. */
struct later_site **objects_spare_sites(const struct object *object);

/* Keys may repeat, as when one address is mapped twice. False when out of memory. */
bool objects_insert(struct object *object);
/* The newest with that key, or NULL. */
struct object *objects_find(enum family family, struct object_key key);
/* Removes what objects_find() gave. */
void objects_remove(struct object *object);

/* Calls `visit` once for each key, holding its lock. It may remove the objects with that key. */
void objects_visit(void (*visit)(enum family family, struct object_key key, const void *context),
                   const void *context);
