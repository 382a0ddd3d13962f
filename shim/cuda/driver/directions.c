#include "cuda/driver/directions.h"

#include "ledger/ledger.h"

/* Ordinary memory is unknown to the library. */
static bool is_on_host(const struct cuda_call *call, const void *pointer)
{
    int type = 0;
    if (!pointer)
        return false;
    int status = DRIVER(call, cuPointerGetAttribute, &type, POINTER_MEMORY_TYPE, pointer);
    if (status != GPU_NOT_SUPPORTED)
        return status != GPU_SUCCESS || type <= MEMORY_HOST;
    /* HIP's releases number the types of memory differently, so the ledger is asked. */
    void *start = NULL;
    size_t size;
    if (call->api == API_HIP)
        status = ASK_RUNTIME(call, MemGetAddressRange, &start, &size, pointer);
    enum trace_kind kind = ledger_kind_in(start ? start : pointer, FAMILY_ALLOCATION);
    if (kind == KIND_COUNT && status == GPU_NOT_SUPPORTED)
        kind = ledger_kind_around(pointer);
    return kind == KIND_HOST || kind == KIND_REGISTERED || (kind == KIND_COUNT && !start);
}

static int direction_between(bool is_to_host, bool is_from_host)
{
    if (is_to_host == is_from_host)
        return COPY_ON_DEVICE;
    return is_to_host ? COPY_TO_HOST : COPY_TO_DEVICE;
}

int copy_direction(const struct cuda_call *call, int direction, const void *to, const void *from)
{
    return direction == COPY_BY_ADDRESS
               ? direction_between(is_on_host(call, to), is_on_host(call, from))
               : direction;
}

static bool is_hosts_side(const struct cuda_call *call, int memory_type, uintptr_t unified)
{
    return memory_type == MEMORY_UNIFIED ? is_on_host(call, (void *)unified)
                                         : memory_type == MEMORY_HOST;
}

/* For the sides of both of the driver's descriptions. */
#define DIRECTION_OF(call, copy)                                                      \
    direction_between(is_hosts_side(call, (copy)->to.memory_type, (copy)->to.device), \
                      is_hosts_side(call, (copy)->from.memory_type, (copy)->from.device))

int copy_direction_2d(const struct cuda_call *call, const struct copy2d *copy)
{
    return DIRECTION_OF(call, copy);
}

int copy_direction_3d(const struct cuda_call *call, const struct copy3d *copy)
{
    return DIRECTION_OF(call, copy);
}
