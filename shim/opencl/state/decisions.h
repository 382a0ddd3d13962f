/*
 * What to do with each kind of launch that a driver has rejected. A decision never changes. Each
 * kernel keeps those that it used last, and one that has been evicted is simply made again.
 */
#pragma once

#include "opencl/state/variants.h"
#include "plan/geometry.h"

/* All that a decision depends on, besides its build. */
struct decision_key {
    const char *kernel;
    cl_device_id device;
    struct ndrange ndrange;
    struct launch_extent extent; /* all zero in a decision that holds for any */
    size_t parts;                /* see struct plan_context */
    bool is_size_implied;        /* the program gave no local size, and the kernel requires one */
    bool is_outdated;            /* the program was built again after the kernel was made */
    const char *why_no_rebuild;  /* a literal; NULL if a variant could be given the arguments */
};

struct decision {
    struct decision_key key;

    const char *strategy; /* NULL if the launch stays unrepaired */
    bool takes_any_group;
    size_t limit;
    size_t items[DIMENSIONS];
    size_t local[DIMENSIONS];
    bool keeps_groups;
    struct variant *variant; /* a reference; NULL to use the program's own kernel */

    uint64_t fingerprint;
    const char *device_name;
    const char *problem;
    const char *reason;
    const char *advice;
    bool may_pass; /* it is for one launch, and is not kept */

    struct trace_repair *_Atomic record; /* once a launch has followed it */
    _Atomic size_t references;

    /* Under LOCK_DECISIONS. */
    uint64_t hash;
    uint64_t last_use;
    UT_hash_handle hh;
    char texts[];
};

static inline bool decision_has_extent(const struct decision *decision)
{
    return decision->key.extent.global[0] > 0;
}

/* The decisions of one build. It starts out zeroed. */
struct decisions {
    struct kernel_decisions *kernels; /* under LOCK_DECISIONS */
    _Atomic bool has_any;
    _Atomic bool has_extents; /* some decision has held for one extent alone */
    _Atomic bool has_doubted; /* some key has had a `why_no_rebuild` */
};

/* A copy on the heap, with its own texts and one reference. NULL when out of memory. */
struct decision *decision_copy(const struct decision *model);
/* Gives up the reference in `*decision`, if any, and clears it. */
void decision_unref(struct decision **decision);
/* Declares a reference to a decision that is given up when its block ends. */
#define SCOPED_DECISION(name) ON_SCOPE_EXIT(decision_unref) struct decision *name

/* A new reference to the decision for this key's extent, or else for any extent; or NULL. */
struct decision *decisions_find(struct decisions *decisions, const struct decision_key *key);
/* Keeps a decision in place of any with its key, if there is memory. The caller's reference stays.
 */
void decisions_add(struct decisions *decisions, struct decision *decision);
void decisions_free(struct decisions *decisions);
