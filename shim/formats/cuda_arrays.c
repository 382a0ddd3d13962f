#include "formats/cuda_arrays.h"

#include "base/base.h"

enum {
    COMPRESSED_SIDE = 4,
    CHANNELS_NV12 = 4,
};

static const struct {
    uint8_t format;
    uint8_t bits;
    bool is_per_channel;
    uint8_t compressed_kind; /* 0 if it is not compressed */
} formats[] = {
#define PLAIN(name, number, bits) {number, bits, true, 0},
#define PACKED(name, number, bits) {number, bits, false, 0},
#define BLOCKS(name, number, bytes, kind) {number, 8 * (bytes), false, kind},
#include "formats/cuda_formats.def"
};

struct array_block array_block_of_format(int format, unsigned channels)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].format == format)
            return (struct array_block){formats[i].compressed_kind ? COMPRESSED_SIDE : 1,
                                        (uint64_t)formats[i].bits *
                                            (formats[i].is_per_channel ? channels : 1)};
    }
    return (struct array_block){1, 8 * (uint64_t)channels};
}

struct array_block array_block_of_channels(const struct channel_bits *channels)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (formats[i].compressed_kind && formats[i].compressed_kind == channels->kind)
            return (struct array_block){COMPRESSED_SIDE, formats[i].bits};
    }
    uint64_t sum = (uint64_t)channels->x + channels->y + channels->z + channels->w;
    return (struct array_block){1, channels->kind == CHANNELS_NV12 ? 12 : sum};
}

static uint64_t blocks_along(size_t elements, unsigned side)
{
    return elements == 0 ? 1 : (elements - 1) / side + 1;
}

uint64_t array_bytes(struct array_block block, struct extent extent, unsigned levels,
                     unsigned flags)
{
    if (flags & (ARRAY_SPARSE | ARRAY_DEFERRED_MAPPING))
        return 0;
    /* Every level has all the layers, or all the faces. */
    bool depth_shrinks = !(flags & (ARRAY_LAYERED | ARRAY_CUBEMAP));
    uint64_t total = 0;
    for (unsigned level = 0; level < MAX(levels, 1); level++) {
        uint64_t bits = block.bits;
        if (__builtin_mul_overflow(bits, blocks_along(extent.width, block.side), &bits) ||
            __builtin_mul_overflow(bits, blocks_along(extent.height, block.side), &bits) ||
            __builtin_mul_overflow(bits, blocks_along(extent.depth, 1), &bits))
            return UINT64_MAX;
        total += bits / 8;
        /* The driver makes no level after the one with a single element. */
        if (extent.width <= 1 && extent.height <= 1 && (extent.depth <= 1 || !depth_shrinks))
            break;
        extent = (struct extent){extent.width / 2, extent.height / 2,
                                 depth_shrinks ? extent.depth / 2 : extent.depth};
    }
    return total;
}
