/* The expected values are worked out from the formats' definitions. */
#include "formats/pixels.h"

#include <criterion/criterion.h>
#include <math.h>

static unsigned stored(cl_channel_type type, float value)
{
    struct pixel pixel = pixel_of_colour((cl_image_format){CL_R, type}, (float[4]){value});
    return pixel.bytes[0] | (unsigned)pixel.bytes[1] << 8;
}

Test(pixels, halves_round_to_even_and_keep_their_special_values)
{
    cr_expect_eq(stored(CL_HALF_FLOAT, 1 + 0x1p-11F), 0x3c00);
    cr_expect_eq(stored(CL_HALF_FLOAT, 1 + 0x3p-11F), 0x3c02);
    cr_expect_eq(stored(CL_HALF_FLOAT, 65519), 0x7bff);
    cr_expect_eq(stored(CL_HALF_FLOAT, 65520), 0x7c00);
    cr_expect_eq(stored(CL_HALF_FLOAT, -INFINITY), 0xfc00);
    cr_expect_eq(stored(CL_HALF_FLOAT, NAN), 0x7e00);
    cr_expect_eq(stored(CL_HALF_FLOAT, 0x1p-14F), 0x0400);
    cr_expect_eq(stored(CL_HALF_FLOAT, 0x1p-24F), 1);
    cr_expect_eq(stored(CL_HALF_FLOAT, 0x1p-25F), 0);
    cr_expect_eq(stored(CL_HALF_FLOAT, -0.0F), 0x8000);
}

Test(pixels, normalised_channels_saturate)
{
    cr_expect_eq(stored(CL_UNORM_INT8, 0.5F), 128);
    cr_expect_eq(stored(CL_UNORM_INT8, -1), 0);
    cr_expect_eq(stored(CL_UNORM_INT8, NAN), 0);
    cr_expect_eq(stored(CL_UNORM_INT16, INFINITY), 0xffff);
    cr_expect_eq(stored(CL_SNORM_INT8, -1), 0x81);
    cr_expect_eq(stored(CL_SNORM_INT8, -2), 0x80);
}

Test(pixels, an_unknown_format_is_refused)
{
    cr_expect_eq(pixel_of_colour((cl_image_format){CL_sRGBA, CL_UNORM_INT8}, (float[4]){0}).size,
                 0);
}
