/*
 * The most recently released handles, for noticing their misuse. The memory is fixed: a handle is
 * forgotten when another takes its slot, and when the driver hands it out again.
 */
#pragma once

#include "base/hash.h"
#include "stack/origin.h"

enum {
    RELEASED_BITS = 12
};

struct released {
    const void *handle;
    trace_ref site;
};

extern struct released released_handles[1 << RELEASED_BITS];

static inline struct released *released_slot(const void *handle)
{
    return &released_handles[hash_mix(0, (uintptr_t)handle) >> (64 - RELEASED_BITS)];
}

static inline bool is_released(const void *handle)
{
    return handle && LOAD(released_slot(handle)->handle) == handle;
}

static inline void released_remember(const void *handle, trace_ref site)
{
    STORE(released_slot(handle)->site, site);
    STORE(released_slot(handle)->handle, handle);
}

static inline void released_forget(const void *handle)
{
    if (is_released(handle))
        STORE(released_slot(handle)->handle, NULL);
}

void released_forget_all(void);

/* Records, and prints once, that a released handle was passed to a call. */
void released_report_misuse(struct origin *origin, const void *handle, enum trace_misuse_kind kind);
