/* The sizes of CUDA's and HIP's arrays. The layout is the driver's secret, so padding is left out.
 */
#pragma once

#include "formats/cuda_types.h"

/* The unit in which an array is stored: a square of elements. */
struct array_block {
    unsigned side;
    uint64_t bits;
};

/* A format that is not known is taken to have a byte for each channel. */
struct array_block array_block_of_format(int format, unsigned channels);
struct array_block array_block_of_channels(const struct channel_bits *channels);

/* 0 for an array that has no memory until the program maps some. UINT64_MAX if too large. */
uint64_t array_bytes(struct array_block block, struct extent extent, unsigned levels,
                     unsigned flags);
