/*
 * The handles that containment gives the program in place of the driver's, and the 12 bytes that
 * stand behind each. Everything here but is_proxy() needs LOCK_PROXIES.
 */
#pragma once

#include "base/base.h"

enum {
    SLOT_IS_FREE = 0,
    SLOT_HAS_RECORD = INT32_MAX,
};

struct slot {
    uint32_t references; /* of a contained event, or one of the two values above */
    union __attribute__((packed)) {
        struct proxy *record;
        struct {
            uint32_t traits; /* both are numbers of things that many events share */
            uint32_t queue;
        };
        uint32_t next_free;
    };
};

/* The slots of one site, which are likely to be alike. It starts out zeroed. */
struct slot_pool {
    uint32_t first_free; /* each is an index plus 1 */
    uint32_t last_free;
};

bool is_proxy(const void *handle);

/* NULL when out of memory or out of addresses. */
void *slot_take(struct slot_pool *pool, struct proxy *record);
struct slot slot_read(const void *handle);
/* False when out of memory, which can happen only to the slot of a contained event. */
bool slot_write(const void *handle, struct slot slot);
/* NULL if the handle has never been given out. */
struct slot_pool *slot_pool_of(const void *handle);
