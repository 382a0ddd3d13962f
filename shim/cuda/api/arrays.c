/* Arrays. */
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"
#include "formats/cuda_arrays.h"

static int make_array(struct cuda_call *call, void **array, uint64_t bytes)
{
    int status = cuda_proceed_within_budget(call, cuda_place_for_budget(call), array, bytes);
    return cuda_track_allocation(call, status, array, bytes);
}

int cuda_driver_array(struct cuda_call *call, void **array, const struct array3d_descriptor *shape,
                      unsigned levels)
{
    if (!shape)
        return make_array(call, array, 0);
    struct array_block block = array_block_of_format(shape->format, shape->channels);
    return make_array(call, array, array_bytes(block, shape->extent, levels, shape->flags));
}

int cuda_driver_flat_array(struct cuda_call *call, void **array,
                           const struct array_descriptor *shape)
{
    if (!shape)
        return make_array(call, array, 0);
    struct array3d_descriptor flat = {
        {shape->width, shape->height, 0}, shape->format, shape->channels, 0};
    return cuda_driver_array(call, array, &flat, 1);
}

int cuda_runtime_array(struct cuda_call *call, void **array, const struct channel_bits *channels,
                       struct extent extent, unsigned levels, unsigned flags)
{
    return make_array(
        call, array,
        channels ? array_bytes(array_block_of_channels(channels), extent, levels, flags) : 0);
}
