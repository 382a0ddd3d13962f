/* Copies and waits: their totals and checksums, and 2D copies on drivers that lack them. */
#include "cuda/hooks.h"
#include "record/checksums.h"
#include "record/counters.h"
#include "runtime/log.h"
#include "runtime/settings.h"

static bool is_async(const struct cuda_call *call)
{
    return strstr(call->binding->call.name, "Async") != NULL;
}

/* `rows` are on the host. An asynchronous copy is waited for, unless a graph is capturing it. */
static int note_copy(int status, int direction, struct rows rows, void *stream)
{
    struct cuda_call *call = cuda_current;
    if (status != GPU_SUCCESS || call->outer ||
        (direction != COPY_TO_HOST && direction != COPY_TO_DEVICE))
        return status;
    counter_add(direction == COPY_TO_HOST ? COUNTER_TO_HOST : COUNTER_TO_DEVICE,
                (uint64_t)rows.width * rows.count);
    if (direction != COPY_TO_HOST || !rows.first || !checksums_are_wanted())
        return status;
    word own = !stream && call->binding->is_per_thread ? STREAM_PER_THREAD : (word)stream;
    if (!is_async(call) || (!cuda_is_capturing(call, stream) &&
                            ASK_DRIVER(call, "cuStreamSynchronize", own) == GPU_SUCCESS))
        checksum_record(&call->origin, NULL, 0, rows);
    return status;
}

int cuda_copy_to_device(void *to, const void *from, size_t size)
{
    (void)to;
    return note_copy(cuda_proceed(cuda_current), COPY_TO_DEVICE, one_row(from, size), NULL);
}

int cuda_copy_to_host(void *to, const void *from, size_t size, void *stream)
{
    (void)from;
    return note_copy(cuda_proceed(cuda_current), COPY_TO_HOST, one_row(to, size), stream);
}

int cuda_runtime_copy(void *to, const void *from, size_t size, int direction, void *stream)
{
    (void)from;
    return note_copy(cuda_proceed(cuda_current), direction, one_row(to, size), stream);
}

static void note_fallback(const struct cuda_call *call, uint64_t bytes)
{
    if (counter_add(COUNTER_ROW_COPIES, bytes))
        log_line("%s is not supported by this driver. Copying row by row.",
                 call->binding->call.name);
}

static word row_of(const struct copy_side *side, size_t row)
{
    return (side->memory_type == MEMORY_HOST ? (word)side->host : side->device) +
           (side->y + row) * side->pitch + side->x_bytes;
}

static int copy_rows(struct cuda_call *call, const struct copy2d *copy, void *stream)
{
    static const char *const names[2][2][2] = {
        {{"MemcpyDtoD_v2", "MemcpyDtoDAsync_v2"}, {"MemcpyDtoH_v2", "MemcpyDtoHAsync_v2"}},
        {{"MemcpyHtoD_v2", "MemcpyHtoDAsync_v2"}, {"Memcpy", "MemcpyAsync"}},
    };
    const int unified = 4;
    bool is_unified = copy->from.memory_type == unified || copy->to.memory_type == unified;
    const char *name = names[is_unified || copy->from.memory_type == MEMORY_HOST]
                            [is_unified || copy->to.memory_type == MEMORY_HOST][is_async(call)];
    int status = GPU_SUCCESS;
    for (size_t row = 0; row < copy->height && status == GPU_SUCCESS; row++)
        status = ASK_PEER(call, name, row_of(&copy->to, row), row_of(&copy->from, row),
                          copy->width_bytes, (word)stream);
    if (status == GPU_SUCCESS)
        note_fallback(call, (uint64_t)copy->width_bytes * copy->height);
    return status;
}

static bool is_linear(const struct copy2d *copy, const struct copy_side *side)
{
    return side->memory_type != MEMORY_ARRAY &&
           (side->x_bytes + copy->width_bytes <= side->pitch || copy->height <= 1);
}

int cuda_driver_copy_2d(const struct copy2d *copy, void *stream)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    if (!copy)
        return status;
    if (status == GPU_NOT_SUPPORTED && settings.repair == REPAIR_ON &&
        is_linear(copy, &copy->from) && is_linear(copy, &copy->to))
        status = copy_rows(call, copy, stream);
    bool is_to_host = copy->to.memory_type == MEMORY_HOST;
    if (is_to_host == (copy->from.memory_type == MEMORY_HOST))
        return status;
    struct rows rows = {(void *)row_of(&copy->to, 0), copy->width_bytes, copy->height,
                        copy->to.pitch};
    return note_copy(status, is_to_host ? COPY_TO_HOST : COPY_TO_DEVICE, rows, stream);
}

/* For a runtime that refuses by itself, or uses a driver function that has no fallback. */
int cuda_runtime_copy_2d(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width,
                         size_t height, int direction, void *stream)
{
    struct cuda_call *call = cuda_current;
    bool had_error = cuda_has_pending_error(call);
    int status = cuda_proceed(call);
    if (status == GPU_NOT_SUPPORTED && settings.repair == REPAIR_ON &&
        width <= MIN(to_pitch, from_pitch)) {
        status = GPU_SUCCESS;
        for (size_t row = 0; row < height && status == GPU_SUCCESS; row++)
            status = ASK_PEER(call, is_async(call) ? "MemcpyAsync" : "Memcpy",
                              (word)(to + row * to_pitch), (word)(from + row * from_pitch), width,
                              (word)direction, (word)stream);
        if (status == GPU_SUCCESS) {
            cuda_forget_error(call, had_error);
            note_fallback(call, (uint64_t)width * height);
        }
    }
    return note_copy(status, direction, (struct rows){to, width, height, to_pitch}, stream);
}

int cuda_wait(void)
{
    uint64_t start_ns = clock_ns();
    int status = cuda_proceed(cuda_current);
    if (!cuda_current->outer)
        counter_add(COUNTER_WAITING, clock_ns() - start_ns);
    return status;
}
