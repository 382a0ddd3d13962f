#include "plan/geometry.h"
#include "plan/parts.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define SIZES(...) ((const size_t[DIMENSIONS]){__VA_ARGS__})

static enum violation breach_of(const size_t *global, const size_t *local, struct limits limits)
{
    struct ndrange ndrange = ndrange_of(DIMENSIONS, NULL, global, local);
    return ndrange_violation(&ndrange, &limits);
}

Test(geometry, each_breach)
{
    struct limits limits = {1024, 896, {1024, 1024, 64}, {0}};
    const size_t *global = SIZES(2048, 2048, 2048);
    cr_expect_eq(breach_of(global, SIZES(32, 16, 1), limits), VIOLATION_NONE);
    cr_expect_eq(breach_of(global, NULL, limits), VIOLATION_NONE);
    cr_expect_eq(breach_of(global, SIZES(32, 0, 1), limits), VIOLATION_EMPTY);
    cr_expect_eq(breach_of(global, SIZES(32, 32, 1), limits), VIOLATION_KERNEL);
    cr_expect_eq(breach_of(global, SIZES(1, 1, 128), limits), VIOLATION_ITEM);
    cr_expect_eq(breach_of(global, SIZES(3, 1, 1), limits), VIOLATION_UNEVEN);
    limits.kernel = 1024;
    cr_expect_eq(breach_of(global, SIZES(SIZE_MAX / 2 + 1, 2, 1), limits), VIOLATION_DEVICE);
    memcpy(limits.required, SIZES(8, 8, 1), sizeof limits.required);
    cr_expect_eq(breach_of(global, SIZES(64, 1, 1), limits), VIOLATION_REQUIRED);
}

static size_t best_by_brute_force(const size_t *global, const size_t *most, size_t limit)
{
    size_t best = 0;
    for (size_t x = 1; x <= most[0]; x++) {
        for (size_t y = 1; y <= most[1]; y++) {
            for (size_t z = 1; z <= most[2]; z++) {
                if (global[0] % x + global[1] % y + global[2] % z == 0 && x * y * z <= limit &&
                    x * y * z > best)
                    best = x * y * z;
            }
        }
    }
    return best;
}

Test(geometry, dividing_finds_the_largest_legal_group)
{
    unsigned seed = 1;
    for (int trial = 0; trial < 2000; trial++) {
        size_t global[DIMENSIONS];
        size_t most[DIMENSIONS];
        size_t local[DIMENSIONS];
        size_t limit = 1 + (size_t)rand_r(&seed) % 300;
        for (size_t i = 0; i < DIMENSIONS; i++) {
            global[i] = 1 + (size_t)rand_r(&seed) % 200;
            most[i] = 1 + (size_t)rand_r(&seed) % 30;
        }
        group_divide(DIMENSIONS, global, most, limit, local);
        for (size_t i = 0; i < DIMENSIONS; i++)
            cr_assert(global[i] % local[i] == 0 && local[i] <= most[i]);
        cr_assert_eq(group_size(local), best_by_brute_force(global, most, limit));
    }
}

Test(geometry, a_fixed_dimension_may_not_fit)
{
    const struct range ranges[] = {{32, 32, 32}, {1, 32, 32}, {1, 1, 1}};
    size_t local[DIMENSIONS];
    cr_assert(group_fit(ranges, 224, local));
    cr_expect_arr_eq(local, SIZES(32, 4, 1), sizeof local);
    cr_expect_not(group_fit(ranges, 12, local));
}

Test(geometry, parts_are_short_and_follow_each_other_without_gaps)
{
    const size_t local[] = {4, 2, 3};
    const struct launch_extent whole = {{5, 0, 7}, {4 * 7, 2 * 5, 3 * 3}};
    for (size_t parts = 1; parts < 120; parts++) {
        struct cut cut = cut_of(whole, local, parts);
        size_t done = 0;
        for (size_t i = 0; i < cut.count; i++) {
            struct launch_extent part = cut_part(&cut, i);
            size_t groups = group_size(part.global) / group_size(local);
            cr_assert_leq(groups, group_count(105, parts));
            cr_assert_eq(part.offset[0], 5 + done % 7 * 4);
            cr_assert_eq(part.offset[1], done / 7 % 5 * 2);
            cr_assert_eq(part.offset[2], 7 + done / 35 * 3);
            done += groups;
        }
        cr_assert_eq(done, 105);
    }
}
