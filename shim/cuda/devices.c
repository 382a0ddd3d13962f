#include "cuda/devices.h"

#include "cuda/hooks.h"
#include "ledger/ledger.h"
#include "policy/active_rules.h"
#include "policy/budget.h"
#include "rules/device_queries.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <stdio.h>

const void *cuda_primary_owner(const struct cuda_call *call, int device)
{
    static const char primaries[2][BUDGET_DEVICES];
    return &primaries[call->binding->layer == LAYER_HIP][(unsigned)device % BUDGET_DEVICES];
}

struct place cuda_place(const struct cuda_call *call)
{
    int device = 0;
    void *context = NULL;
    int status = ASK_DRIVER(call, "cuCtxGetDevice", (word)&device);
    if (status == GPU_SUCCESS)
        ASK_DRIVER(call, "cuCtxGetCurrent", (word)&context);
    else if (status == GPU_NOT_SUPPORTED && call->binding->layer != LAYER_DRIVER)
        ASK_PEER(call, "GetDevice", (word)&device);
    bool is_programs_own = context && ledger_holds(context, FAMILY_COUNTED);
    return (struct place){device, is_programs_own ? context : cuda_primary_owner(call, device)};
}

void cuda_identify(const struct cuda_call *call, int device, struct device_identity *identity)
{
    int version = 0;
    *identity = (struct device_identity){.vendor = "CUDA"};
    ASK_DRIVER(call, "cuDeviceGetName", (word)identity->name, sizeof identity->name - 1,
               (word)device);
    ASK_DRIVER(call, "cuDriverGetVersion", (word)&version);
    snprintf(identity->driver, sizeof identity->driver, "%d.%d", version / 1000,
             version % 1000 / 10);
}

void cuda_record_device(const struct cuda_call *call, int device)
{
    static const struct trace_record *_Atomic records[BUDGET_DEVICES];
    const struct trace_record *_Atomic *record = &records[(unsigned)device % BUDGET_DEVICES];
    size_t memory = 0;
    if ((*record && (*record)->type == TRACE_DEVICE) ||
        ASK_DRIVER(call, "cuDeviceTotalMem_v2", (word)&memory, (word)device) != GPU_SUCCESS)
        return;
    struct device_identity identity;
    cuda_identify(call, device, &identity);
    struct trace_device model = {TRACE_HEAD(TRACE_DEVICE, trace_device), trace_text(identity.name),
                                 trace_text(identity.vendor), trace_text(identity.driver),
                                 .memory_bytes = budget_lower(memory)};
    *record = trace_intern(&model.head, sizeof model, NULL);
}

static int choose_device(int ordinal)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    int count;
    if (status == GPU_INVALID_DEVICE &&
        ASK_DRIVER(call, "cuDeviceGetCount", (word)&count) == GPU_SUCCESS)
        text_printf(&call->facts, "ordinal=%d\ndevices=%d\n", ordinal, count);
    return status;
}

int cuda_get_device(int *device, int ordinal)
{
    (void)device;
    return choose_device(ordinal);
}

int cuda_set_device(int ordinal)
{
    return choose_device(ordinal);
}

int cuda_get_attribute(int *value, int attribute, int device)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    if (!rules_mention(RULE_DEVICE_INFO) || !value)
        return status;
    struct device_identity identity;
    cuda_identify(call, device, &identity);
    struct subject subject = {.device = &identity};
    SCOPED_TEXT(answer);
    FOR_EACH_RULE (rule, active_rules(), &subject, RULE_DEVICE_INFO)
        device_query_override(&rule->values[RULE_DEVICE_INFO], (uint32_t)attribute, &answer);
    if (!identity.name[0] || answer.length != sizeof *value)
        return status;
    memcpy(value, answer.data, sizeof *value);
    return GPU_SUCCESS;
}

int cuda_get_total_memory(size_t *total)
{
    int status = cuda_proceed(cuda_current);
    if (status == GPU_SUCCESS && total)
        *total = (size_t)budget_lower(*total);
    return status;
}

int cuda_get_free_memory(size_t *available, size_t *total)
{
    int status = cuda_get_total_memory(total);
    if (status == GPU_SUCCESS && available && budget_is_set())
        *available = (size_t)budget_lower_free(cuda_place(cuda_current).device, *available);
    return status;
}
