#include "cuda/repair/pitched.h"

#include "cuda/driver/call.h"
#include "record/counters.h"
#include "runtime/log.h"

enum {
    /* What NVIDIA's driver gives, and enough for any texture. */
    PITCH_ALIGNMENT = 512
};

bool pitched_layout(size_t width, size_t height, struct pitched_layout *layout)
{
    layout->pitch = ROUND_UP(width, PITCH_ALIGNMENT);
    return layout->pitch >= width && !__builtin_mul_overflow(layout->pitch, height, &layout->size);
}

int allocate_pitched_as_linear(void **pointer, size_t *pitch, size_t width, size_t height)
{
    struct cuda_call *call = cuda_current();
    struct pitched_layout layout;
    if (!pointer || !pitch || !pitched_layout(width, height, &layout) || layout.size == 0)
        return GPU_NOT_SUPPORTED;
    int status = call->api == API_CUDA_DRIVER ? DRIVER(call, cuMemAlloc_v2, pointer, layout.size)
                                              : PEER(call, Malloc, pointer, layout.size);
    if (status != GPU_SUCCESS)
        return status;
    *pitch = layout.pitch;
    if (counter_add(COUNTER_PITCHED, layout.size))
        log_line("%s is not supported by this driver. Serving it with aligned linear memory.",
                 call->base.binding->call.name);
    return status;
}

int allocate_elements_as_linear(void **pointer, size_t *pitch, size_t width, size_t height,
                                unsigned element_size)
{
    (void)element_size;
    return allocate_pitched_as_linear(pointer, pitch, width, height);
}
