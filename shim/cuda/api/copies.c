/* Copies and waits: their totals and checksums. */
#include "cuda/api/handlers.h"
#include "cuda/repair/row_copies.h"
#include "record/checksums.h"
#include "record/counters.h"
#include "record/pending_launches.h"

/* `rows` are on the host. An asynchronous copy is waited for, unless a graph is capturing it. */
static int note_copy(int status, int direction, struct rows rows, void *stream)
{
    struct cuda_call *call = cuda_current();
    if (status != GPU_SUCCESS || call->base.is_inner ||
        (direction != COPY_TO_HOST && direction != COPY_TO_DEVICE))
        return status;
    counter_add(direction == COPY_TO_HOST ? COUNTER_TO_HOST : COUNTER_TO_DEVICE,
                (uint64_t)rows.width * rows.count);
    if (direction == COPY_TO_HOST && !cuda_has_trait(call, TRAIT_ASYNC))
        pending_complete((struct launch_scope){LAUNCH_BY_CUDA, SCOPE_QUEUE, NULL});
    if (direction != COPY_TO_HOST || !rows.first || !checksums_are_wanted())
        return status;
    if (!cuda_has_trait(call, TRAIT_ASYNC) ||
        (!cuda_is_capturing(call, stream) &&
         DRIVER(call, "cuStreamSynchronize", cuda_stream(call, stream)) == GPU_SUCCESS))
        checksum_record(&call->base.origin, NULL, 0, rows);
    return status;
}

int cuda_copy_to_device(void *to, const void *from, size_t size)
{
    (void)to;
    return note_copy(cuda_proceed(cuda_current()), COPY_TO_DEVICE, one_row(from, size), NULL);
}

int cuda_copy_to_host(void *to, const void *from, size_t size, void *stream)
{
    (void)from;
    return note_copy(cuda_proceed(cuda_current()), COPY_TO_HOST, one_row(to, size), stream);
}

int cuda_runtime_copy(void *to, const void *from, size_t size, int direction, void *stream)
{
    (void)from;
    return note_copy(cuda_proceed(cuda_current()), direction, one_row(to, size), stream);
}

int cuda_driver_copy_2d(const struct copy2d *copy, void *stream)
{
    int status = cuda_proceed(cuda_current());
    if (!copy)
        return status;
    bool is_to_host = copy->to.memory_type == MEMORY_HOST;
    if (is_to_host == (copy->from.memory_type == MEMORY_HOST))
        return status;
    struct rows rows = {(void *)copy_side_row(&copy->to, 0), copy->width_bytes, copy->height,
                        copy->to.pitch};
    return note_copy(status, is_to_host ? COPY_TO_HOST : COPY_TO_DEVICE, rows, stream);
}

int cuda_runtime_copy_2d(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width,
                         size_t height, int direction, void *stream)
{
    (void)from;
    (void)from_pitch;
    int status = cuda_proceed(cuda_current());
    return note_copy(status, direction, (struct rows){to, width, height, to_pitch}, stream);
}

int cuda_wait(void)
{
    uint64_t start_ns = clock_ns();
    int status = cuda_proceed(cuda_current());
    if (!cuda_current()->base.is_inner)
        counter_add(COUNTER_WAITING, clock_ns() - start_ns);
    return status;
}

static int wait_for(struct launch_scope scope)
{
    int status = cuda_wait();
    if (status == GPU_SUCCESS)
        pending_complete(scope);
    return status;
}

int cuda_wait_for_device(void)
{
    return wait_for((struct launch_scope){LAUNCH_BY_CUDA, .extent = SCOPE_DEVICE});
}

int cuda_wait_for_stream(void *stream)
{
    return wait_for((struct launch_scope){LAUNCH_BY_CUDA, SCOPE_QUEUE, stream});
}
