/* Copies between the host and a device: their totals and checksums. */
#include "cuda/api/handlers.h"
#include "cuda/driver/directions.h"
#include "cuda/repair/row_copies.h"
#include "cuda/state/graphs.h"
#include "formats/cuda_arrays.h"
#include "record/counters.h"
#include "record/pending_launches.h"
#include "record/unfollowed.h"

static bool is_counted(const struct cuda_call *call, int status)
{
    return status == GPU_SUCCESS && !call->base.is_inner;
}

/* `to` gets a checksum if it is on the host and has an address, after a wait if it needs one. */
static void note_copy(struct cuda_call *call, int direction, struct rows to, void *stream)
{
    bool is_async = cuda_has_trait(call, TRAIT_ASYNC);
    if ((direction != COPY_TO_HOST && direction != COPY_TO_DEVICE) ||
        (is_async && graph_is_capturing(call, stream)))
        return;
    counter_add(direction == COPY_TO_HOST ? COUNTER_TO_HOST : COUNTER_TO_DEVICE,
                (uint64_t)to.width * to.count);
    if (direction == COPY_TO_HOST && !is_async)
        pending_complete(
            (struct launch_scope){LAUNCH_BY_CUDA, SCOPE_QUEUE, cuda_stream(call, stream)});
    if (direction != COPY_TO_HOST || !to.first || !checksums_are_wanted())
        return;
    /* A wait would spoil a capture, even one whose beginning was not seen. */
    if (!is_async || (!cuda_is_capturing(call, stream) &&
                      DRIVER(call, cuStreamSynchronize, cuda_stream(call, stream)) == GPU_SUCCESS))
        checksum_record(&call->base.origin, NULL, 0, to);
}

int cuda_copy_rows(struct cuda_call *call, int direction, struct rows to, const void *from,
                   void *stream)
{
    int status = cuda_proceed(call);
    if (is_counted(call, status))
        note_copy(call, copy_direction(call, direction, to.first, from), to, stream);
    return status;
}

int cuda_copy(struct cuda_call *call, int direction, const void *to, const void *from, size_t size,
              void *stream)
{
    return cuda_copy_rows(call, direction, one_row(to, size), from, stream);
}

int cuda_copy_batch(struct cuda_call *call, void *const *to, const void *const *from,
                    const size_t *sizes, size_t count)
{
    int status = cuda_proceed(call);
    for (size_t i = 0; is_counted(call, status) && i < count; i++)
        note_copy(call, copy_direction(call, COPY_BY_ADDRESS, to[i], from[i]),
                  one_row(NULL, sizes[i]), NULL);
    return status;
}

int cuda_driver_copy_2d(struct cuda_call *call, const struct copy2d *copy, void *stream)
{
    int status = cuda_proceed(call);
    if (!is_counted(call, status) || !copy)
        return status;
    struct rows to = {copy_side_row(&copy->to, 0), copy->width_bytes, copy->height, copy->to.pitch};
    note_copy(call, copy_direction_2d(call, copy), to, stream);
    return status;
}

static struct rows rows_of(struct extent extent, size_t element_bytes)
{
    return (struct rows){.width = extent.width * element_bytes,
                         .count = extent.height * extent.depth};
}

int cuda_driver_copy_3d(struct cuda_call *call, const struct copy3d *copy, void *stream)
{
    int status = cuda_proceed(call);
    if (is_counted(call, status) && copy)
        note_copy(call, copy_direction_3d(call, copy), rows_of(copy->extent, 1), stream);
    return status;
}

/* 0 if it is not known. The CUDA runtime's arrays are the driver's own. */
static size_t element_bytes_of(const struct cuda_call *call, void *array)
{
    struct array3d_descriptor shape;
    if (DRIVER(call, cuArray3DGetDescriptor_v2, &shape, array) != GPU_SUCCESS)
        return 0;
    struct array_block block = array_block_of_format(shape.format, shape.channels);
    return block.side == 1 ? (size_t)(block.bits / 8) : 0;
}

int cuda_runtime_copy_3d(struct cuda_call *call, const struct runtime_copy3d *copy, void *stream)
{
    int status = cuda_proceed(call);
    if (!is_counted(call, status) || !copy)
        return status;
    void *array = copy->to.array ? copy->to.array : copy->from.array;
    size_t element_bytes = array ? element_bytes_of(call, array) : 1;
    if (element_bytes == 0)
        unfollowed_record(&call->base.origin);
    note_copy(
        call,
        copy_direction(call, copy->direction, copy->to.memory.pointer, copy->from.memory.pointer),
        rows_of(copy->extent, element_bytes), stream);
    return status;
}
