/* The conversions are those that the OpenCL specification prefers: to the nearest, ties to even. */
#include "formats/pixels.h"

#include "base/base.h"

union channel {
    float real;
    int32_t integer;
    uint32_t bits;
};

/* Which of red, green, blue and alpha is stored at each place. */
static const struct order {
    cl_channel_order name;
    size_t count;
    size_t channels[4];
} orders[] = {
    {CL_R, 1, {0}},
    {CL_A, 1, {3}},
    {CL_INTENSITY, 1, {0}},
    {CL_LUMINANCE, 1, {0}},
    {CL_RG, 2, {0, 1}},
    {CL_RA, 2, {0, 3}},
    {CL_RGBA, 4, {0, 1, 2, 3}},
    {CL_BGRA, 4, {2, 1, 0, 3}},
    {CL_ARGB, 4, {3, 0, 1, 2}},
};

struct type {
    cl_channel_type name;
    size_t size;
    uint32_t (*convert)(union channel value, const struct type *type);
    int64_t least;
    int64_t most;
};

static uint32_t nearest_even(double positive)
{
    uint32_t whole = (uint32_t)positive;
    double rest = positive - whole;
    return whole + (rest > 0.5 || (rest == 0.5 && whole % 2 == 1));
}

static uint32_t normalised(union channel value, const struct type *type)
{
    float scaled = value.real * (float)type->most;
    if (scaled < 0)
        return -nearest_even(MIN(-(double)scaled, (double)-type->least));
    return scaled > 0 ? nearest_even(MIN((double)scaled, (double)type->most)) : 0; /* 0 for NaN */
}

static uint32_t saturated(union channel value, const struct type *type)
{
    int64_t number = type->least < 0 ? (int64_t)value.integer : (int64_t)value.bits;
    number = MAX(number, type->least);
    return (uint32_t)MIN(number, type->most);
}

static uint32_t half(union channel value, const struct type *type)
{
    const uint32_t infinity = 0x7c00;
    const uint32_t sign = value.bits >> 16 & 0x8000;
    (void)type;
    value.bits &= 0x7fffffff;
    if (value.bits > 0x7f800000)
        return sign | infinity | 0x200;
    if (value.real >= 0x1p16F)
        return sign | infinity;
    /* Counted in units of its last place, the value carries into the exponent by itself. */
    uint32_t exponent = MAX(value.bits >> 23, 113U) - 113;
    return sign | ((exponent << 10) + nearest_even((double)value.real * 0x1p24 / (1U << exponent)));
}

static const struct type types[] = {
    {CL_UNORM_INT8, 1, normalised, 0, UINT8_MAX},
    {CL_UNORM_INT16, 2, normalised, 0, UINT16_MAX},
    {CL_SNORM_INT8, 1, normalised, INT8_MIN, INT8_MAX},
    {CL_SNORM_INT16, 2, normalised, INT16_MIN, INT16_MAX},
    {CL_UNSIGNED_INT8, 1, saturated, 0, UINT8_MAX},
    {CL_UNSIGNED_INT16, 2, saturated, 0, UINT16_MAX},
    {CL_UNSIGNED_INT32, 4, saturated, 0, UINT32_MAX},
    {CL_SIGNED_INT8, 1, saturated, INT8_MIN, INT8_MAX},
    {CL_SIGNED_INT16, 2, saturated, INT16_MIN, INT16_MAX},
    {CL_SIGNED_INT32, 4, saturated, INT32_MIN, INT32_MAX},
    {CL_HALF_FLOAT, 2, half, 0, 0},
    {CL_FLOAT, 4, saturated, 0, UINT32_MAX}, /* which keeps its bits */
};

/* Little-endian, as formats/trace.h requires of the machine. */
static struct pixel pack(const struct order *order, const struct type *type, const void *colour)
{
    struct pixel pixel = {.size = order->count * type->size};
    union channel values[4];
    memcpy(values, colour, sizeof values);
    for (size_t i = 0; i < order->count; i++) {
        uint32_t bits = type->convert(values[order->channels[i]], type);
        memcpy(pixel.bytes + i * type->size, &bits, type->size);
    }
    return pixel;
}

struct pixel pixel_of_colour(cl_image_format format, const void *colour)
{
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        for (size_t j = 0; j < COUNT_OF(types); j++) {
            if (orders[i].name == format.image_channel_order &&
                types[j].name == format.image_channel_data_type)
                return pack(&orders[i], &types[j], colour);
        }
    }
    return (struct pixel){0};
}
