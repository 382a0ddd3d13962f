/* Compares two copies of an array, by the type of its elements. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

enum certainty {
    TYPE_DECLARED,
    TYPE_NORMALISED, /* an image's integers, which a device may round either way */
    TYPE_ASSUMED,    /* from a cast: some of the memory may hold something else */
    TYPE_GUESSED,    /* floats, in memory that may as well hold integers */
    TYPE_UNKNOWN,    /* so it is compared as bytes */
};

struct element_type {
    const char *name;
    /* One element, in the letters of Python's struct module: bBhHiIqQ are integers, efd are
     * floating point, and x is a byte of padding. A float3 is "fffxxxx". Never empty. */
    const char *layout;
    enum certainty certainty;
};

size_t layout_size(const char *layout);

struct arrays {
    size_t size;
    const uint8_t *expected;
    const uint8_t *actual;
    const uint8_t *before;      /* the memory as the launch found it */
    const uint8_t *alternative; /* another result that is as right as `expected`; may be NULL */
};

/* From the mildest to the worst. */
enum distance {
    DISTANCE_NONE,
    DISTANCE_ROUNDING,
    DISTANCE_ONE,      /* between integers */
    DISTANCE_DOUBTFUL, /* between floats: it may be rounding, but that cannot be taken for granted
                        */
    DISTANCE_FAR,
};

struct difference {
    enum distance distance; /* the worst */
    size_t count;           /* of the numbers that differ at all */
    size_t total;
    uint64_t most_ulp;

    /* The first number at that distance. */
    size_t element;
    size_t offset;
    const char *expected;
    const char *actual;
    uint64_t ulp; /* 0 unless both are floating point, and neither is NaN */
};

/* `tolerance` is in units in the last place (ULP). Padding is not compared. */
struct difference elements_compare(struct pool *pool, const struct element_type *type,
                                   struct arrays arrays, uint64_t tolerance);
/* The same, but every difference is DISTANCE_FAR. */
struct difference elements_compare_bits(struct pool *pool, const struct element_type *type,
                                        struct arrays arrays);
uint64_t half_tolerance(uint64_t tolerance);
/* The absolute error that elements_compare() allows a float that is small beside the others. */
double elements_slack(const struct element_type *type, struct arrays arrays, uint64_t tolerance);
