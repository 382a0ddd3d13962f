/*
 * The record of an event or a buffer that the program knows by a handle of ours, and the sites
 * whose objects get one. contain.h describes the whole mechanism.
 */
#pragma once

#include "base/hash_table.h"
#include "opencl/contain/slots.h"
#include "opencl/driver/call.h"

#include <sys/types.h>

enum {
    MOST_QUEUES = 4
};

enum proxy_state {
    PROXY_RESIDENT,
    PROXY_MOVING, /* one thread owns the record, and the others wait */
    PROXY_ON_DISK,
};

struct proxy {
    /* These never change. */
    void *handle;
    struct suspect *suspect;
    cl_context context; /* the rest are a buffer's */
    cl_mem_flags flags;
    size_t size;

    /* These change only while it is moving, so a pin is enough to read them. */
    void *real;
    struct swap_extent *extent;
    struct holders holders; /* while it is on disk */

    /* These are under LOCK_PROXIES. */
    enum proxy_state state;
    pid_t mover;
    uint32_t references; /* the program's */
    uint32_t pins;       /* the calls and callbacks that are using it */
    uint32_t bindings;   /* the kernels and views that refer to it */
    uint32_t mappings;
    uint32_t queues[MOST_QUEUES]; /* references; an event has one */
    uint64_t last_command;        /* as used_queues.h tells the time */
    uint64_t touched;             /* its site's `made`, when it was last used */
    enum trace_exemption exemption;
    bool is_inspected;
    bool was_used;    /* since the inspection began */
    bool is_retired;  /* it is never to be contained */
    bool is_released; /* its last reference has gone, though a callback may take another */
    struct proxy *older, *newer; /* among its site's candidates */
};

/* A site that holds enough to be suspected of leaking. It lasts as long as the process. */
struct suspect {
    struct slot_pool pool;
    UT_hash_handle hh;
    const struct trace_site *site;
    struct trace_contained *record;
    const struct library *library;
    enum trace_kind kind;
    bool is_covered;          /* by the setting or by a rule */
    uint64_t device_bytes;    /* 0 if that is not known */
    _Atomic bool is_profiled; /* some of its events have times to lose */

    /* These are under LOCK_PROXIES. */
    uint64_t made;
    uint64_t held;
    uint64_t most_held;
    uint64_t grew; /* when it last held more than ever; later is higher */
    struct proxy *oldest, *newest;
    size_t candidates; /* resident, and not retired */
};

/* NULL when out of memory. `context` has the device that rules are matched against. */
struct suspect *suspect_of(struct cl_call *call, const struct trace_site *site, cl_context context);
/* The one that grew last before `*time`, which it lowers. NULL at the end. */
struct suspect *suspect_before(uint64_t *time);
size_t suspect_candidates(const struct suspect *suspect);

/* Returns the new handle, or NULL. Sets `*has_grown` if the site holds more than ever before. */
void *proxy_create(const struct proxy *model, bool *has_grown);

/* What stands behind a handle. Neither is set if the program has released it. */
struct lookup {
    struct proxy *proxy;     /* pinned, so that it stays as it is */
    struct suspect *suspect; /* set for a contained event too */
};

struct lookup proxy_pin(const void *handle);
void proxy_pin_again(struct proxy *proxy);
void proxy_unpin(struct proxy *proxy);
/* The same for a caller that has LOCK_PROXIES, and has just taken away something that kept it. */
void proxy_free_if_unused(struct proxy *proxy);

bool proxy_may_be_on_disk(const struct proxy *proxy);

/* The program has retained (1) or released (-1) it. */
void proxy_count_reference(struct proxy *proxy, int change);
void proxy_count_mapping(struct proxy *proxy, int change);
/* A command that uses this buffer has been enqueued. */
void proxy_note_command(struct cl_call *call, struct proxy *proxy, cl_command_queue queue);
/* Whether every such command has finished. It never waits. */
bool proxy_is_idle(struct proxy *proxy, uint64_t *last_command);

/* Says why it is left alone this time, or for good. */
void proxy_exempt(struct proxy *proxy, enum trace_exemption why);
void proxy_retire(struct proxy *proxy, enum trace_exemption why);

/* Pins the candidate that was used longest ago, if its site has made `age` more since then. */
struct proxy *proxy_pin_oldest(struct suspect *suspect, uint64_t age);

/*
 * Begins to get a pinned record ready to leave, unless anything else uses it, or has enqueued a
 * command since `last_command`. The caller gets a reference of its own to the driver's object, and
 * must release that. Other threads go on using the record meanwhile.
 */
bool proxy_begin_inspection(struct cl_call *call, struct proxy *proxy, uint64_t last_command);
void proxy_end_inspection(struct proxy *proxy);

/*
 * These two make a pinned record PROXY_MOVING, which the caller must end uninterrupted. The first
 * is false if it has been used during its inspection. The second is false unless it is on disk.
 */
bool proxy_begin_leaving(struct proxy *proxy);
bool proxy_claim_on_disk(struct proxy *proxy);
void proxy_end_move(struct proxy *proxy, enum proxy_state state);
/* Ends an event's move by putting `slot` in place of its record. Needs LOCK_PROXIES. */
void proxy_replace(struct proxy *proxy, struct slot slot);
