/*
 * OpenCL does not fix the bits of a floating-point result. Two floats count as the same result,
 * rounded differently, if any of these holds:
 * - They are within the tolerance in ULP.
 * - They are within that many ULP of the array's median result. A difference of two large numbers
 *   is small, but keeps their error. Rounding seldom strikes only there, so this is doubtful unless
 *   some other float is within the tolerance and not equal.
 * - Both are NaN, or both are below the normal range, which a device may flush to zero.
 *
 * Where the type is only assumed, a small integer looks like a denormal and a negative one like a
 * NaN, so only normal numbers and zero are excused there. Where it is only guessed, nothing is
 * excused, and a difference is doubtful if either reading would excuse it.
 */
#include "shimreport/replay/elements.h"

#include "base/base.h"

#include <inttypes.h>
#include <math.h>

enum {
    /* A half has 13 bits fewer than a float, so the same tolerance would pass almost anything. */
    HALF_TOLERANCE_DIVISOR = 16,
    WIDEST_HALF_TOLERANCE = 16,
    EXPONENTS = 2200,
    EXPONENT_OF_ONE = 1100,
};

static const struct scalar {
    char code;
    uint8_t size;
    bool is_signed;
    int fraction_bits; /* 0 for an integer */
    int digits;        /* that tell any two values apart */
} scalars[] = {
    {'x', 1, false, 0, 0}, {'b', 1, true, 0, 0},  {'B', 1, false, 0, 0}, {'h', 2, true, 0, 0},
    {'H', 2, false, 0, 0}, {'i', 4, true, 0, 0},  {'I', 4, false, 0, 0}, {'q', 8, true, 0, 0},
    {'Q', 8, false, 0, 0}, {'e', 2, true, 10, 5}, {'f', 4, true, 23, 9}, {'d', 8, true, 52, 17},
};

static const struct scalar *scalar_of(char code)
{
    for (size_t i = 1; i < COUNT_OF(scalars); i++) {
        if (scalars[i].code == code)
            return &scalars[i];
    }
    return &scalars[0];
}

size_t layout_size(const char *layout)
{
    size_t size = 0;
    for (; *layout; layout++)
        size += scalar_of(*layout)->size;
    return size;
}

/* A place in an array. It starts out zeroed, but for the first two fields. */
struct cursor {
    const char *layout;
    size_t size;
    const struct scalar *scalar;
    size_t offset;
    size_t next_code;
};

static bool advance(struct cursor *at)
{
    do {
        at->offset += at->scalar ? at->scalar->size : 0;
        at->scalar = scalar_of(at->layout[at->next_code++]);
        if (!at->layout[at->next_code])
            at->next_code = 0;
    } while (at->scalar->code == 'x' && at->offset < at->size);
    if (at->offset + at->scalar->size > at->size)
        at->scalar = scalar_of('B'); /* the end of an array that holds no whole number of them */
    return at->offset < at->size;
}

static uint64_t bits_at(const uint8_t *array, const struct cursor *at)
{
    uint64_t bits = 0;
    memcpy(&bits, array + at->offset, at->scalar->size); /* little-endian */
    return bits;
}

static uint64_t sign_bit(const struct scalar *scalar)
{
    return UINT64_C(1) << (8 * scalar->size - 1);
}

static uint64_t exponent_field(const struct scalar *scalar, uint64_t bits)
{
    return (bits & ~sign_bit(scalar)) >> scalar->fraction_bits;
}

static double value_of(const struct scalar *scalar, uint64_t bits)
{
    uint64_t one = UINT64_C(1) << scalar->fraction_bits;
    uint64_t fraction = bits & (one - 1);
    int exponent = (int)exponent_field(scalar, bits);
    int highest = (int)exponent_field(scalar, sign_bit(scalar) - 1);
    double size = ldexp((double)(exponent ? one + fraction : fraction),
                        MAX(exponent, 1) - highest / 2 - scalar->fraction_bits);
    if (exponent == highest)
        size = fraction ? NAN : INFINITY;
    return bits & sign_bit(scalar) ? -size : size;
}

/* Counts the values of a type in their order. */
static uint64_t rank_of(const struct scalar *scalar, uint64_t bits)
{
    uint64_t sign = sign_bit(scalar);
    if (scalar->fraction_bits)
        return bits & sign ? sign - (bits & ~sign) : sign + bits;
    return scalar->is_signed ? bits ^ sign : bits;
}

static uint64_t steps_between(const struct scalar *scalar, uint64_t a, uint64_t b)
{
    uint64_t first = rank_of(scalar, a);
    uint64_t second = rank_of(scalar, b);
    return MAX(first, second) - MIN(first, second);
}

static uint64_t ulp_between(const struct scalar *scalar, uint64_t a, uint64_t b)
{
    bool is_defined =
        scalar->fraction_bits && !isnan(value_of(scalar, a)) && !isnan(value_of(scalar, b));
    return is_defined ? steps_between(scalar, a, b) : 0;
}

static const char *text_of(struct pool *pool, const struct scalar *scalar, uint64_t bits)
{
    if (scalar->fraction_bits)
        return pool_printf(pool, "%.*g", scalar->digits, value_of(scalar, bits));
    if (scalar->is_signed)
        return pool_printf(pool, "%" PRId64,
                           (int64_t)((bits ^ sign_bit(scalar)) - sign_bit(scalar)));
    return pool_printf(pool, "%" PRIu64, bits);
}

uint64_t half_tolerance(uint64_t tolerance)
{
    return MIN(tolerance, CLAMP(tolerance / HALF_TOLERANCE_DIVISOR, 1, WIDEST_HALF_TOLERANCE));
}

static uint64_t tolerance_for(const struct scalar *scalar, uint64_t tolerance)
{
    return scalar->code == 'e' ? half_tolerance(tolerance) : tolerance;
}

double elements_slack(const struct element_type *type, struct arrays arrays, uint64_t tolerance)
{
    size_t counts[EXPONENTS] = {0};
    size_t total = 0;
    for (struct cursor at = {type->layout, .size = arrays.size}; advance(&at);) {
        uint64_t bits = bits_at(arrays.expected, &at);
        if (!at.scalar->fraction_bits || bits == bits_at(arrays.before, &at))
            continue;
        double slack = ldexp(value_of(at.scalar, bits), -at.scalar->fraction_bits) *
                       (double)tolerance_for(at.scalar, tolerance);
        int exponent = 0;
        if (isnormal(slack) && frexp(slack, &exponent) != 0) {
            counts[EXPONENT_OF_ONE + exponent - 1]++;
            total++;
        }
    }
    size_t seen = 0;
    for (int i = 0; total > 0 && i < EXPONENTS; i++) {
        if (2 * (seen += counts[i]) >= total)
            return ldexp(1, i - EXPONENT_OF_ONE);
    }
    return 0;
}

struct allowance {
    bool is_bitwise;
    enum certainty certainty;
    uint64_t tolerance;
    double slack;
    bool shows_rounding; /* somewhere in the array, without the slack */
};

static bool is_within_tolerance(uint64_t tolerance, const struct scalar *scalar, uint64_t a,
                                uint64_t b)
{
    return steps_between(scalar, a, b) <= tolerance_for(scalar, tolerance);
}

static bool shows_rounding(const char *layout, struct arrays arrays, uint64_t tolerance)
{
    for (struct cursor at = {layout, .size = arrays.size}; advance(&at);) {
        uint64_t expected = bits_at(arrays.expected, &at);
        uint64_t actual = bits_at(arrays.actual, &at);
        if (expected != actual && at.scalar->fraction_bits &&
            is_within_tolerance(tolerance, at.scalar, expected, actual))
            return true;
    }
    return false;
}

static enum distance float_distance(const struct allowance *allowance, const struct scalar *scalar,
                                    uint64_t expected, uint64_t actual)
{
    double a = value_of(scalar, expected);
    double b = value_of(scalar, actual);
    bool is_a_tiny = exponent_field(scalar, expected) == 0;
    bool is_b_tiny = exponent_field(scalar, actual) == 0;
    if (allowance->certainty == TYPE_ASSUMED &&
        ((is_a_tiny && a != 0) || (is_b_tiny && b != 0) || isnan(a) || isnan(b)))
        return DISTANCE_FAR;
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b) ? DISTANCE_ROUNDING : DISTANCE_FAR;
    if ((is_a_tiny && is_b_tiny) ||
        is_within_tolerance(allowance->tolerance, scalar, expected, actual))
        return DISTANCE_ROUNDING;
    if (fabs(a - b) > allowance->slack)
        return DISTANCE_FAR;
    return allowance->shows_rounding ? DISTANCE_ROUNDING : DISTANCE_DOUBTFUL;
}

static bool are_bytes_within_one(uint64_t a, uint64_t b)
{
    for (; a != b; a >>= 8, b >>= 8) {
        if (MAX(a & 0xFF, b & 0xFF) - MIN(a & 0xFF, b & 0xFF) > 1)
            return false;
    }
    return true;
}

static enum distance distance_of(const struct allowance *allowance, const struct scalar *scalar,
                                 uint64_t expected, uint64_t actual)
{
    if (allowance->is_bitwise)
        return DISTANCE_FAR;
    if (expected == actual)
        return DISTANCE_ROUNDING; /* it equals the alternative */
    if (scalar->fraction_bits) {
        enum distance distance = float_distance(allowance, scalar, expected, actual);
        if (allowance->certainty == TYPE_GUESSED &&
            (distance < DISTANCE_FAR || are_bytes_within_one(expected, actual)))
            return DISTANCE_DOUBTFUL;
        return distance;
    }
    if (steps_between(scalar, expected, actual) > 1)
        return DISTANCE_FAR;
    return allowance->certainty == TYPE_NORMALISED ? DISTANCE_ROUNDING : DISTANCE_ONE;
}

static struct difference compare(struct pool *pool, const char *layout, struct arrays arrays,
                                 const struct allowance *allowance)
{
    struct difference found = {0};
    for (struct cursor at = {layout, .size = arrays.size}; advance(&at); found.total++) {
        uint64_t expected = bits_at(arrays.expected, &at);
        uint64_t actual = bits_at(arrays.actual, &at);
        if (expected == actual)
            continue;
        enum distance distance = distance_of(allowance, at.scalar, expected, actual);
        if (arrays.alternative)
            distance = MIN(distance, distance_of(allowance, at.scalar,
                                                 bits_at(arrays.alternative, &at), actual));
        uint64_t ulp = ulp_between(at.scalar, expected, actual);
        found.count++;
        found.most_ulp = MAX(found.most_ulp, ulp);
        if (distance <= found.distance)
            continue;
        found.distance = distance;
        found.offset = at.offset;
        found.element = at.offset / MAX(layout_size(layout), 1);
        found.expected = text_of(pool, at.scalar, expected);
        found.actual = text_of(pool, at.scalar, actual);
        found.ulp = ulp;
    }
    return found;
}

struct difference elements_compare(struct pool *pool, const struct element_type *type,
                                   struct arrays arrays, uint64_t tolerance)
{
    struct allowance allowance = {.certainty = type->certainty,
                                  .tolerance = tolerance,
                                  .slack = elements_slack(type, arrays, tolerance),
                                  .shows_rounding =
                                      shows_rounding(type->layout, arrays, tolerance)};
    return compare(pool, type->layout, arrays, &allowance);
}

struct difference elements_compare_bits(struct pool *pool, const struct element_type *type,
                                        struct arrays arrays)
{
    return compare(pool, type->layout, arrays, &(struct allowance){.is_bitwise = true});
}
