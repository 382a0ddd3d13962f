/* What comes from another process or another API. It takes nothing from the budget. */
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"

/* Opening a handle again gives the same address, and another reference to it. */
int cuda_open_ipc(struct cuda_call *call, void **pointer)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && !call->base.is_inner &&
        !ledger_retain(&call->base.origin, *pointer))
        cuda_track(call, cuda_place(call), *pointer, 0);
    return status;
}

int cuda_close_ipc(struct cuda_call *call, void *pointer)
{
    return call->base.is_inner ? cuda_proceed(call) : cuda_destroy(call, pointer);
}

/* The bytes count here, and not again for each buffer or array that is mapped onto them. */
int cuda_import_memory(struct cuda_call *call, void **handle, const struct external_memory *memory)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        cuda_track(call, cuda_place(call), *handle, memory ? memory->size : 0);
    return status;
}

int cuda_acquire_frame(struct cuda_call *call, void **connection, void **frame)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS)
        cuda_track(call, (struct place){cuda_place(call).device, *connection}, *frame, 0);
    return status;
}

/* The frames that it still holds go with it. */
int cuda_disconnect(struct cuda_call *call, void **connection)
{
    void *handle = connection ? *connection : NULL;
    return cuda_free_owned(cuda_destroy(call, handle), handle);
}
