#include "cuda/driver/devices.h"

#include "ledger/ledger.h"
#include "policy/budget.h"
#include "runtime/trace_writer.h"

#include <stdio.h>

const void *cuda_primary_owner(const struct cuda_call *call, int device)
{
    static const char primaries[2][BUDGET_DEVICES];
    return &primaries[call->api == API_HIP][(unsigned)device % BUDGET_DEVICES];
}

static void ask_runtime_for_device(const struct cuda_call *call, int *device)
{
    if (call->api == API_CUDA_DRIVER || call->api == API_NVRTC)
        return;
    /* It will succeed as the program's call did, with the same effect on the last error. */
    if (cuda_has_succeeded(call))
        PEER(call, GetDevice, device);
    else
        (void)ASK_RUNTIME(call, GetDevice, device);
}

struct place cuda_place(const struct cuda_call *call)
{
    int device = 0;
    void *context = NULL;
    int status = DRIVER(call, cuCtxGetDevice, &device);
    if (status == GPU_SUCCESS || status == GPU_NOT_SUPPORTED)
        DRIVER(call, cuCtxGetCurrent, &context);
    if (status == GPU_NOT_SUPPORTED)
        ask_runtime_for_device(call, &device);
    bool is_programs_own = context && ledger_holds(context, FAMILY_COUNTED);
    return (struct place){device, is_programs_own ? context : cuda_primary_owner(call, device)};
}

void cuda_identify(const struct cuda_call *call, int device, struct device_identity *identity)
{
    int version = 0;
    *identity = (struct device_identity){.vendor = "CUDA"};
    DRIVER(call, cuDeviceGetName, identity->name, sizeof identity->name - 1, device);
    DRIVER(call, cuDriverGetVersion, &version);
    snprintf(identity->driver, sizeof identity->driver, "%d.%d", version / 1000,
             version % 1000 / 10);
}

static bool describe(const struct cuda_call *call, int device, struct device_identity *identity,
                     size_t *memory)
{
    if (DRIVER(call, cuDeviceTotalMem_v2, memory, device) == GPU_SUCCESS) {
        cuda_identify(call, device, identity);
        *memory = (size_t)budget_lower(*memory);
        return true;
    }
    *identity = (struct device_identity){.vendor = "HIP"};
    return call->api == API_HIP &&
           ASK_RUNTIME(call, DeviceTotalMem, memory, device) == GPU_SUCCESS &&
           ASK_RUNTIME(call, DeviceGetName, identity->name, sizeof identity->name - 1, device) ==
               GPU_SUCCESS;
}

void cuda_record_device(const struct cuda_call *call, int device)
{
    static const struct trace_record *_Atomic records[2][BUDGET_DEVICES];
    const struct trace_record *_Atomic *record =
        &records[call->api == API_HIP][(unsigned)device % BUDGET_DEVICES];
    if (*record && (*record)->type == TRACE_DEVICE)
        return;
    size_t memory = 0;
    struct device_identity identity;
    if (!describe(call, device, &identity, &memory))
        return;
    struct trace_device model = {TRACE_HEAD(TRACE_DEVICE, trace_device), trace_text(identity.name),
                                 trace_text(identity.vendor), trace_text(identity.driver),
                                 .memory_bytes = memory};
    *record = trace_intern(&model.head, sizeof model, NULL);
}
