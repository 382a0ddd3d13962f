/* Arrays. Their layout is the driver's secret, so their size is that of their elements. */
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"

static uint64_t bytes_of(struct extent extent, uint64_t element_bytes, unsigned levels)
{
    uint64_t elements = 0;
    for (unsigned level = 0; level < MIN(levels, 32); level++) {
        uint64_t count = 1;
        const size_t sizes[] = {extent.width >> level, extent.height >> level,
                                extent.depth >> level};
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            count *= sizes[i] > 0 ? sizes[i] : 1;
        elements += count;
    }
    return elements * element_bytes;
}

static uint64_t format_bytes(int format)
{
    if (format == FORMAT_UINT32 || format == FORMAT_INT32 || format == FORMAT_FLOAT)
        return 4;
    return format == FORMAT_UINT16 || format == FORMAT_INT16 || format == FORMAT_HALF ? 2 : 1;
}

static int make_array(void **array, uint64_t bytes)
{
    struct cuda_call *call = cuda_current();
    bool is_driver = call->api == API_CUDA_DRIVER;
    int status = cuda_proceed_within_budget(call, is_driver ? cuda_place(call) : (struct place){0},
                                            array, bytes);
    if (status == GPU_SUCCESS)
        cuda_track(call, cuda_place(call), *array, bytes);
    return status;
}

int cuda_driver_mipmap(void **array, const struct array3d_descriptor *shape, unsigned levels)
{
    return make_array(
        array,
        shape ? bytes_of(shape->extent, format_bytes(shape->format) * shape->channels, levels) : 0);
}

int cuda_driver_array3d(void **array, const struct array3d_descriptor *shape)
{
    return cuda_driver_mipmap(array, shape, 1);
}

int cuda_driver_array(void **array, const struct array_descriptor *shape)
{
    if (!shape)
        return cuda_proceed(cuda_current());
    struct array3d_descriptor flat = {
        {shape->width, shape->height, 0}, shape->format, shape->channels};
    return cuda_driver_array3d(array, &flat);
}

int cuda_runtime_mipmap(void **array, const struct channel_bits *bits, struct extent extent,
                        unsigned levels)
{
    return make_array(
        array,
        bits ? bytes_of(extent, ((uint64_t)bits->x + bits->y + bits->z + bits->w) / 8, levels) : 0);
}

int cuda_runtime_array3d(void **array, const struct channel_bits *bits, struct extent extent)
{
    return cuda_runtime_mipmap(array, bits, extent, 1);
}

int cuda_runtime_array(void **array, const struct channel_bits *bits, size_t width, size_t height)
{
    return cuda_runtime_array3d(array, bits, (struct extent){width, height, 0});
}
