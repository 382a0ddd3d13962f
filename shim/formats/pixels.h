/* How an image stores a colour. */
#pragma once

#include "formats/opencl_types.h"

struct pixel {
    size_t size; /* 0 for a format that is not known here, such as the packed and sRGB ones */
    unsigned char bytes[16];
};

/* `colour` is as clEnqueueFillImage() takes it: four floats, or four integers. */
struct pixel pixel_of_colour(cl_image_format format, const void *colour);
