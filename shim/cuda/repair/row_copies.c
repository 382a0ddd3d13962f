#include "cuda/repair/row_copies.h"

#include "cuda/driver/call.h"
#include "record/counters.h"
#include "runtime/log.h"

struct copier {
    const char *blocking;
    const char *asynchronous;
};

static struct copier copier_between(int from, int to)
{
    if (from == MEMORY_UNIFIED || to == MEMORY_UNIFIED ||
        (from == MEMORY_HOST && to == MEMORY_HOST))
        return (struct copier){"Memcpy", "MemcpyAsync"};
    if (from == MEMORY_HOST)
        return (struct copier){"MemcpyHtoD_v2", "MemcpyHtoDAsync_v2"};
    if (to == MEMORY_HOST)
        return (struct copier){"MemcpyDtoH_v2", "MemcpyDtoHAsync_v2"};
    return (struct copier){"MemcpyDtoD_v2", "MemcpyDtoDAsync_v2"};
}

static int note_copy(const struct cuda_call *call, int status, uint64_t bytes)
{
    if (status == GPU_SUCCESS && counter_add(COUNTER_ROW_COPIES, bytes))
        log_line("%s is not supported by this driver. Copying row by row.",
                 call->base.binding->call.name);
    return status;
}

void *copy_side_row(const struct copy_side *side, size_t row)
{
    uintptr_t start = side->memory_type == MEMORY_HOST ? (uintptr_t)side->host : side->device;
    return (void *)(start + (side->y + row) * side->pitch + side->x_bytes);
}

static bool is_linear(const struct copy2d *copy, const struct copy_side *side)
{
    return side->memory_type != MEMORY_ARRAY &&
           (side->x_bytes + copy->width_bytes <= side->pitch || copy->height <= 1);
}

/* The driver's linear copies all have these two types. */
static int copy_row(const struct cuda_call *call, const struct copy2d *copy, size_t row,
                    void *stream)
{
    struct copier copier = copier_between(copy->from.memory_type, copy->to.memory_type);
    void *to = copy_side_row(&copy->to, row);
    void *from = copy_side_row(&copy->from, row);
    if (cuda_has_trait(call, TRAIT_ASYNC))
        return CALL_IF_FOUND(cuMemcpyAsync_type, cuda_peer_function(call, copier.asynchronous), to,
                             from, copy->width_bytes, stream);
    return CALL_IF_FOUND(cuMemcpy_type, cuda_peer_function(call, copier.blocking), to, from,
                         copy->width_bytes);
}

int driver_copy_by_rows_async(const struct copy2d *copy, void *stream)
{
    struct cuda_call *call = cuda_current();
    if (!copy || !is_linear(copy, &copy->from) || !is_linear(copy, &copy->to))
        return GPU_NOT_SUPPORTED;
    int status = GPU_SUCCESS;
    for (size_t row = 0; row < copy->height && status == GPU_SUCCESS; row++)
        status = copy_row(call, copy, row, stream);
    return note_copy(call, status, (uint64_t)copy->width_bytes * copy->height);
}

int driver_copy_by_rows(const struct copy2d *copy)
{
    return driver_copy_by_rows_async(copy, NULL);
}

int runtime_copy_by_rows_async(void *to, size_t pitch, const void *from, size_t from_pitch,
                               size_t width, size_t height, int direction, void *stream)
{
    struct cuda_call *call = cuda_current();
    if (width > MIN(pitch, from_pitch))
        return GPU_NOT_SUPPORTED;
    int status = GPU_SUCCESS;
    for (size_t row = 0; row < height && status == GPU_SUCCESS; row++) {
        char *to_row = (char *)to + row * pitch;
        const char *from_row = (const char *)from + row * from_pitch;
        status = cuda_has_trait(call, TRAIT_ASYNC)
                     ? PEER(call, MemcpyAsync, to_row, from_row, width, direction, stream)
                     : PEER(call, Memcpy, to_row, from_row, width, direction);
    }
    return note_copy(call, status, (uint64_t)width * height);
}

int runtime_copy_by_rows(void *to, size_t pitch, const void *from, size_t from_pitch, size_t width,
                         size_t height, int direction)
{
    return runtime_copy_by_rows_async(to, pitch, from, from_pitch, width, height, direction, NULL);
}
