/* Choosing a device, and the answers about one that settings and rules change. */
#include "cuda/driver/devices.h"
#include "cuda/api/handlers.h"
#include "policy/active_rules.h"
#include "policy/budget.h"
#include "record/influences.h"
#include "rules/device_queries.h"

int cuda_choose_device(struct cuda_call *call, int ordinal)
{
    int status = cuda_proceed(call);
    int count;
    if (status == GPU_INVALID_DEVICE && DRIVER(call, cuDeviceGetCount, &count) == GPU_SUCCESS)
        text_printf(&call->facts, "ordinal=%d\ndevices=%d\n", ordinal, count);
    return status;
}

int cuda_get_attribute(struct cuda_call *call, int *value, int attribute, int device)
{
    int status = cuda_proceed(call);
    if (!rules_mention(RULE_DEVICE_INFO) || !value)
        return status;
    struct device_identity identity;
    cuda_identify(call, device, &identity);
    struct subject subject = {.device = &identity};
    SCOPED_TEXT(answer);
    FOR_EACH_RULE (rule, active_rules(), &subject, RULE_DEVICE_INFO) {
        if (device_query_override(&rule->values[RULE_DEVICE_INFO], (uint32_t)attribute, &answer))
            influence_of_rule(rule, RULE_DEVICE_INFO);
    }
    if (!identity.name[0] || answer.length != sizeof *value)
        return status;
    memcpy(value, answer.data, sizeof *value);
    return GPU_SUCCESS;
}

int cuda_get_total_memory(struct cuda_call *call, size_t *total)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && total)
        *total = (size_t)budget_lower(*total);
    return status;
}

int cuda_get_free_memory(struct cuda_call *call, size_t *available, size_t *total)
{
    int status = cuda_get_total_memory(call, total);
    if (status == GPU_SUCCESS && available && budget_is_set())
        *available = (size_t)budget_lower_free(cuda_place(call).device, *available);
    return status;
}
