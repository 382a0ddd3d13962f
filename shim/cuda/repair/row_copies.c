#include "cuda/repair/row_copies.h"

#include "cuda/driver/call.h"
#include "record/counters.h"
#include "runtime/log.h"

struct copier {
    const char *blocking;
    const char *asynchronous;
};

static const char *name_for(const struct cuda_call *call, struct copier copier)
{
    return cuda_has_trait(call, TRAIT_ASYNC) ? copier.asynchronous : copier.blocking;
}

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

word copy_side_row(const struct copy_side *side, size_t row)
{
    return (side->memory_type == MEMORY_HOST ? (word)side->host : side->device) +
           (side->y + row) * side->pitch + side->x_bytes;
}

static bool is_linear(const struct copy2d *copy, const struct copy_side *side)
{
    return side->memory_type != MEMORY_ARRAY &&
           (side->x_bytes + copy->width_bytes <= side->pitch || copy->height <= 1);
}

int driver_copy_by_rows(const struct copy2d *copy, void *stream)
{
    struct cuda_call *call = cuda_current();
    if (!copy || !is_linear(copy, &copy->from) || !is_linear(copy, &copy->to))
        return GPU_NOT_SUPPORTED;
    const char *name = name_for(call, copier_between(copy->from.memory_type, copy->to.memory_type));
    int status = GPU_SUCCESS;
    for (size_t row = 0; row < copy->height && status == GPU_SUCCESS; row++)
        status = PEER(call, name, copy_side_row(&copy->to, row), copy_side_row(&copy->from, row),
                      copy->width_bytes, (word)stream);
    return note_copy(call, status, (uint64_t)copy->width_bytes * copy->height);
}

int runtime_copy_by_rows(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width,
                         size_t height, int direction, void *stream)
{
    struct cuda_call *call = cuda_current();
    if (width > MIN(to_pitch, from_pitch))
        return GPU_NOT_SUPPORTED;
    const char *name = name_for(call, (struct copier){"Memcpy", "MemcpyAsync"});
    int status = GPU_SUCCESS;
    for (size_t row = 0; row < height && status == GPU_SUCCESS; row++)
        status = PEER(call, name, (word)(to + row * to_pitch), (word)(from + row * from_pitch),
                      width, (word)direction, (word)stream);
    return note_copy(call, status, (uint64_t)width * height);
}
