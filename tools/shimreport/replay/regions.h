/* The parts of a capture's memory that the arguments reach, and comparing outputs there. */
#pragma once

#include "shimreport/replay/parameters.h"
#include "shimreport/replay/saved.h"

enum {
    NO_ARGUMENT = -1 /* SVM memory that is reached only through other pointers */
};

struct region {
    int argument;
    size_t memory; /* a position in the capture, of memory that has no parent */
    size_t offset;
    size_t size;
    struct element_type type;
};

GPtrArray *regions_of(struct pool *pool, const struct capture *capture, struct element_types types);

/* Memory of an unknown type may hold floats, whose rounding cannot be told from a fault. */
static inline bool region_can_be_judged(const struct region *region, bool kernel_uses_floats)
{
    return region->type.certainty != TYPE_UNKNOWN || !kernel_uses_floats;
}

/* The contents of all memory, by position in the capture. */
typedef uint8_t *const *contents;
contents contents_before(struct pool *pool, const struct capture *capture);
contents contents_after(struct pool *pool, const struct capture *capture);
bool regions_equal(const GPtrArray *regions, contents first, contents second);

struct comparison {
    contents before;
    contents expected;
    contents actual;
    contents alternative; /* may be NULL */
    bool is_bitwise;
    uint64_t tolerance;
};

struct mismatch {
    const struct region *region; /* the first with the worst difference; NULL if there is none */
    struct difference difference;
};

struct arrays region_arrays(const struct region *region, const struct comparison *comparison);
struct mismatch regions_compare(struct pool *pool, const GPtrArray *regions,
                                const struct comparison *comparison);
/* A sentence that names the element and both of its values. */
const char *mismatch_text(struct pool *pool, const struct mismatch *mismatch, const char *expected,
                          const char *actual);
