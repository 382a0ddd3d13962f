/* What to do with each kind of launch that a driver has rejected. A decision never changes. */
#pragma once

#include "opencl/state/variants.h"
#include "plan/geometry.h"

/* All that a decision depends on, besides its build. */
struct decision_key {
    const char *kernel;
    cl_device_id device;
    struct ndrange ndrange;
    bool is_size_implied;       /* the program gave no local size, and the kernel requires one */
    bool is_outdated;           /* the program was built again after the kernel was made */
    const char *why_no_rebuild; /* a literal; NULL if a variant could be given the arguments */
};

struct decision {
    struct decision *older;
    struct decision_key key;

    const char *strategy; /* NULL if the launch stays unrepaired */
    bool takes_any_group;
    size_t limit;
    size_t items[DIMENSIONS];
    size_t local[DIMENSIONS];
    bool keeps_groups;
    const struct variant *variant; /* NULL to use the program's own kernel */

    uint64_t fingerprint;
    const char *device_name;
    const char *problem;
    const char *reason;
    const char *advice;

    struct trace_repair *_Atomic record; /* once a launch has followed it */
    char texts[];
};

/* A copy on the heap that has its own texts. NULL when out of memory. */
struct decision *decision_copy(const struct decision *model);
/* The newest in the list that has this key, or NULL. */
struct decision *decisions_find(struct decision *list, const struct decision_key *key);
void decisions_free(struct decision *list);
