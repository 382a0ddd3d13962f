#include "plan/geometry.h"

#include <stdio.h>

enum {
    /* Bounds the search when a driver reports no limit, or an absurd one. */
    LARGEST_GROUP = 16384
};

struct ndrange ndrange_of(unsigned dimensions, const size_t *offset, const size_t *global,
                          const size_t *local)
{
    struct ndrange ndrange = {dimensions, {1, 1, 1}, .has_local = local != NULL, .is_even = true};
    for (unsigned i = 0; i < MIN(dimensions, DIMENSIONS); i++) {
        ndrange.local[i] = local ? local[i] : 1;
        ndrange.is_even &= ndrange.local[i] > 0 && global[i] % ndrange.local[i] == 0;
        ndrange.has_offset |= offset && offset[i] > 0;
    }
    return ndrange;
}

struct launch_extent extent_of(unsigned dimensions, const size_t *offset, const size_t *global)
{
    struct launch_extent extent = {.global = {1, 1, 1}};
    for (unsigned i = 0; i < MIN(dimensions, DIMENSIONS); i++) {
        extent.offset[i] = offset ? offset[i] : 0;
        extent.global[i] = global[i];
    }
    return extent;
}

bool ndranges_equal(const struct ndrange *a, const struct ndrange *b)
{
    return a->dimensions == b->dimensions && memcmp(a->local, b->local, sizeof a->local) == 0 &&
           a->has_local == b->has_local && a->is_even == b->is_even &&
           a->has_offset == b->has_offset;
}

size_t group_size(const size_t local[DIMENSIONS])
{
    size_t size = 1;
    for (size_t i = 0; i < DIMENSIONS; i++) {
        if (__builtin_mul_overflow(size, local[i], &size))
            return SIZE_MAX;
    }
    return size;
}

enum violation ndrange_violation(const struct ndrange *ndrange, const struct limits *limits)
{
    size_t size = group_size(ndrange->local);
    if (size == 0)
        return VIOLATION_EMPTY;
    if (limits->required[0] > 0 && (!ndrange->has_local || memcmp(ndrange->local, limits->required,
                                                                  sizeof ndrange->local) != 0))
        return VIOLATION_REQUIRED;
    if (size > limits->device && limits->device <= limits->kernel)
        return VIOLATION_DEVICE;
    if (size > limits->kernel)
        return VIOLATION_KERNEL;
    for (size_t i = 0; i < DIMENSIONS; i++) {
        if (ndrange->local[i] > limits->items[i])
            return VIOLATION_ITEM;
    }
    return ndrange->is_even ? VIOLATION_NONE : VIOLATION_UNEVEN;
}

const char *sizes_text(char text[SIZES_TEXT], unsigned dimensions, const size_t *sizes)
{
    int length = 0;
    for (unsigned i = 0; i < dimensions; i++)
        length +=
            snprintf(text + length, SIZES_TEXT - (size_t)length, i ? "x%zu" : "%zu", sizes[i]);
    return text;
}

void violation_describe(const struct ndrange *ndrange, const struct limits *limits,
                        struct text *clause)
{
    char sizes[SIZES_TEXT];
    switch (ndrange_violation(ndrange, limits)) {
    case VIOLATION_EMPTY:
        text_add(clause, "a group cannot be empty");
        break;
    case VIOLATION_REQUIRED:
        text_printf(clause, "the kernel requires %s",
                    sizes_text(sizes, DIMENSIONS, limits->required));
        break;
    case VIOLATION_DEVICE:
        text_printf(clause, "the device allows %zu", limits->device);
        break;
    case VIOLATION_KERNEL:
        text_printf(clause, "the kernel allows %zu", limits->kernel);
        break;
    case VIOLATION_ITEM:
        text_printf(clause, "the device's item sizes end at %s",
                    sizes_text(sizes, DIMENSIONS, limits->items));
        break;
    case VIOLATION_UNEVEN:
        text_add(clause, "they do not divide the global size");
        break;
    case VIOLATION_NONE:
        text_printf(clause, "the driver refuses them, though it reports a limit of %zu",
                    MIN(limits->device, limits->kernel));
        break;
    }
}

/* The largest size in the range that is at most `most`, or 0. */
static size_t largest_in(const struct range *range, size_t most)
{
    size_t size = MIN(most, range->most);
    while (size > 0 && range->divides % size != 0)
        size--;
    return size >= range->least ? size : 0;
}

bool group_fit(const struct range ranges[DIMENSIONS], size_t limit, size_t local[DIMENSIONS])
{
    size_t best = 0;
    limit = MIN(limit, LARGEST_GROUP);
    /* Among equals the widest wins, since neighbours in x usually touch neighbouring memory. */
    for (size_t x = limit; best < limit && (x = largest_in(&ranges[0], x)) > 0; x--) {
        for (size_t y = limit / x; (y = largest_in(&ranges[1], y)) > 0; y--) {
            size_t z = largest_in(&ranges[2], limit / x / y);
            if (x * y * z > best) {
                best = x * y * z;
                memcpy(local, (size_t[]){x, y, z}, DIMENSIONS * sizeof *local);
            }
        }
    }
    return best > 0;
}

void group_divide(unsigned dimensions, const size_t *global, const size_t most[DIMENSIONS],
                  size_t limit, size_t local[DIMENSIONS])
{
    struct range ranges[DIMENSIONS];
    for (unsigned i = 0; i < DIMENSIONS; i++) {
        size_t whole = i < dimensions && global[i] > 0 ? global[i] : 1;
        ranges[i] = (struct range){1, MIN(whole, most[i]), whole};
        local[i] = 1;
    }
    group_fit(ranges, limit, local);
}
