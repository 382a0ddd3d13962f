/* The sizes of a launch, the limits that they must keep to, and how to make them fit. */
#pragma once

#include "base/text.h"

enum {
    DIMENSIONS = 3,
    SIZES_TEXT = 64,
};

struct limits {
    size_t device;
    size_t kernel;
    size_t items[DIMENSIONS];
    size_t required[DIMENSIONS]; /* by reqd_work_group_size; otherwise 0 */
};

/* Everything about a launch that its repair depends on. */
struct ndrange {
    unsigned dimensions;
    size_t local[DIMENSIONS]; /* 1 in unused dimensions, and where the driver is to choose */
    bool has_local;
    bool is_even; /* the groups divide the global size */
    bool has_offset;
};

/* Where a launch lies. Only some repairs depend on it. */
struct launch_extent {
    size_t offset[DIMENSIONS];
    size_t global[DIMENSIONS]; /* 1 in unused dimensions */
};

enum violation {
    VIOLATION_NONE,
    VIOLATION_EMPTY,
    VIOLATION_REQUIRED,
    VIOLATION_DEVICE,
    VIOLATION_ITEM,
    VIOLATION_KERNEL,
    VIOLATION_UNEVEN,
};

/* The arrays are as clEnqueueNDRangeKernel() takes them, with one to three dimensions. */
struct ndrange ndrange_of(unsigned dimensions, const size_t *offset, const size_t *global,
                          const size_t *local);
struct launch_extent extent_of(unsigned dimensions, const size_t *offset, const size_t *global);
bool ndranges_equal(const struct ndrange *a, const struct ndrange *b);
enum violation ndrange_violation(const struct ndrange *ndrange, const struct limits *limits);
/* Appends a clause that names the limit which is broken, such as "the kernel allows 256". */
void violation_describe(const struct ndrange *ndrange, const struct limits *limits,
                        struct text *clause);

/* The groups along one dimension. The last may be smaller than the others. */
static inline size_t group_count(size_t global, size_t local)
{
    return global / local + (global % local > 0);
}

/* The number of items, or SIZE_MAX if that would overflow. */
size_t group_size(const size_t local[DIMENSIONS]);
/* Writes "256" or "16x16", and returns `text`. */
const char *sizes_text(char text[SIZES_TEXT], unsigned dimensions, const size_t *sizes);

struct range {
    size_t least;
    size_t most;
    size_t divides; /* the size must be a divisor of this, unless it is 0 */
};

/* The largest group of at most `limit` items within the ranges. False if there is none. */
bool group_fit(const struct range ranges[DIMENSIONS], size_t limit, size_t local[DIMENSIONS]);
/* The same, among the groups that divide `global`. There always is one. */
void group_divide(unsigned dimensions, const size_t *global, const size_t most[DIMENSIONS],
                  size_t limit, size_t local[DIMENSIONS]);
