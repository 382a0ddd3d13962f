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

struct place cuda_place(const struct cuda_call *call)
{
    int device = 0;
    void *context = NULL;
    int status = DRIVER(call, "cuCtxGetDevice", (word)&device);
    if (status == GPU_SUCCESS)
        DRIVER(call, "cuCtxGetCurrent", (word)&context);
    else if (status == GPU_NOT_SUPPORTED && call->api != API_CUDA_DRIVER)
        PEER(call, "GetDevice", (word)&device);
    bool is_programs_own = context && ledger_holds(context, FAMILY_COUNTED);
    return (struct place){device, is_programs_own ? context : cuda_primary_owner(call, device)};
}

void cuda_identify(const struct cuda_call *call, int device, struct device_identity *identity)
{
    int version = 0;
    *identity = (struct device_identity){.vendor = "CUDA"};
    DRIVER(call, "cuDeviceGetName", (word)identity->name, sizeof identity->name - 1, (word)device);
    DRIVER(call, "cuDriverGetVersion", (word)&version);
    snprintf(identity->driver, sizeof identity->driver, "%d.%d", version / 1000,
             version % 1000 / 10);
}

void cuda_record_device(const struct cuda_call *call, int device)
{
    static const struct trace_record *_Atomic records[BUDGET_DEVICES];
    const struct trace_record *_Atomic *record = &records[(unsigned)device % BUDGET_DEVICES];
    size_t memory = 0;
    if ((*record && (*record)->type == TRACE_DEVICE) ||
        DRIVER(call, "cuDeviceTotalMem_v2", (word)&memory, (word)device) != GPU_SUCCESS)
        return;
    struct device_identity identity;
    cuda_identify(call, device, &identity);
    struct trace_device model = {TRACE_HEAD(TRACE_DEVICE, trace_device), trace_text(identity.name),
                                 trace_text(identity.vendor), trace_text(identity.driver),
                                 .memory_bytes = budget_lower(memory)};
    *record = trace_intern(&model.head, sizeof model, NULL);
}
