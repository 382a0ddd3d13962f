/* What in a kernel's source lets two correct runs of it differ. */
#pragma once

#include "clc/preprocess.h"
#include "shimreport/replay/parameters.h"

struct traits {
    struct element_types types; /* of the parameters; none if the source was not understood */
    bool uses_floats;
    bool has_loose_maths;  /* functions or options that OpenCL gives little or no accuracy */
    bool has_state;        /* it uses a variable that keeps its value between launches */
    bool may_be_reordered; /* its options let the compiler add and multiply in any order */

    /* Each is a function that the kernel calls, or NULL. */
    const char *ordering;       /* an atomic one whose order can show in the result */
    const char *group_call;     /* one that can show the size of its groups */
    const char *sub_group_call; /* the same for sub-groups, which each device sizes itself */
};

/* `source` has its headers copied in, and is NULL for a binary. */
struct traits traits_of(struct pool *pool, const char *source, const char *options,
                        const char *kernel, struct compiler compiler);

/* A macro that each compiler defines in its own way, and that chooses some of the code; or NULL. */
const char *source_device_macro(struct pool *pool, const char *source, const char *options);
/* Whether the width of an address can show in memory, as it does in an array of size_t. */
bool source_shows_address_width(const char *source);
