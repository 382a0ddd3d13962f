/* The answers that settings and rules change, and the one that a repair would otherwise show in. */
#include "opencl/api/handlers.h"
#include "opencl/api/limits.h"
#include "opencl/api/objects.h"
#include "opencl/driver/devices.h"
#include "opencl/driver/programs.h"
#include "opencl/state/kernels.h"
#include "opencl/state/variants.h"
#include "policy/active_rules.h"
#include "policy/budget.h"
#include "record/influences.h"
#include "rules/device_queries.h"
#include "runtime/settings.h"

cl_int answer_with(const struct text *answer, size_t size, void *value, size_t *needed)
{
    if (answer->failed)
        return CL_OUT_OF_HOST_MEMORY;
    if (value && size < answer->length)
        return CL_INVALID_VALUE;
    if (value && answer->length > 0)
        memcpy(value, answer->data, answer->length);
    if (needed)
        *needed = answer->length;
    return CL_SUCCESS;
}

/* Returns the rule or setting that lowered any of them, or 0. */
static trace_ref lower_sizes(void *sizes, size_t count, const struct subject *subject)
{
    size_t limit = rules_group_limit(subject);
    bool has_lowered = false;
    for (char *at = sizes; count > 0; count--, at += sizeof limit) {
        size_t size;
        memcpy(&size, at, sizeof size);
        if (size > limit)
            memcpy(at, &limit, sizeof limit);
        has_lowered |= size > limit;
    }
    return has_lowered ? rules_note_group_limit(subject) : 0;
}

/* The same for the rule that raises them. Repairs still keep to the driver's limits. */
static trace_ref raise_sizes(void *sizes, size_t count, const struct subject *subject)
{
    const struct section *rule = rules_last(active_rules(), subject, RULE_REPORT_WORK_GROUP);
    size_t least = rule ? rule_number(rule_value(rule, RULE_REPORT_WORK_GROUP)) : 0;
    bool has_raised = false;
    for (char *at = sizes; count > 0; count--, at += sizeof least) {
        size_t size;
        memcpy(&size, at, sizeof size);
        if (size < least)
            memcpy(at, &least, sizeof least);
        has_raised |= size < least;
    }
    return has_raised ? influence_of_rule(rule, RULE_REPORT_WORK_GROUP) : 0;
}

static trace_ref change_limits(void *sizes, size_t count, const struct subject *subject)
{
    trace_ref lowering = lower_sizes(sizes, count, subject);
    trace_ref raising = raise_sizes(sizes, count, subject);
    return raising ? raising : lowering;
}

static bool limits_may_change(void)
{
    return settings.max_work_group || rules_mention(RULE_MAX_WORK_GROUP) ||
           rules_mention(RULE_REPORT_WORK_GROUP);
}

static void hide_names(const struct subject *subject, struct text *answer)
{
    SCOPED_TEXT(kept);
    char *rest = answer->data;
    for (char *name; rest && (name = strtok_r(rest, " ", &rest));) {
        if (!rules_take_out(subject, RULE_HIDE_EXTENSION, name))
            text_printf(&kept, kept.length ? " %s" : "%s", name);
    }
    text_truncate(answer, 0);
    text_append(answer, text_string(&kept), kept.length + 1);
    answer->failed |= kept.failed;
}

static void hide_versioned_names(const struct subject *subject, struct text *answer)
{
    cl_name_version *entries = (void *)answer->data;
    size_t kept = 0;
    for (size_t i = 0; i < answer->length / sizeof *entries; i++) {
        if (!rules_take_out(subject, RULE_HIDE_EXTENSION, entries[i].name))
            entries[kept++] = entries[i];
    }
    text_truncate(answer, kept * sizeof *entries);
}

static bool is_size_limit(cl_device_info name)
{
    return name == CL_DEVICE_MAX_WORK_GROUP_SIZE || name == CL_DEVICE_MAX_WORK_ITEM_SIZES;
}

static bool may_change(cl_device_info name)
{
    bool lists_extensions =
        name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_EXTENSIONS_WITH_VERSION;
    return rules_mention(RULE_DEVICE_INFO) ||
           (lists_extensions && rules_mention(RULE_HIDE_EXTENSION)) ||
           (is_size_limit(name) && limits_may_change());
}

static bool fetch(struct cl_call *call, cl_device_id id, cl_device_info name, struct text *answer)
{
    size_t size = 0;
    return DRIVER(call, clGetDeviceInfo)(id, name, 0, NULL, &size) == CL_SUCCESS &&
           text_extend(answer, size) &&
           DRIVER(call, clGetDeviceInfo)(id, name, size, answer->data, NULL) == CL_SUCCESS;
}

/* False if the driver should answer for itself. `cause` is set to what changed a limit. */
static bool ruled_answer(struct cl_call *call, cl_device_id id, cl_device_info name,
                         struct text *answer, trace_ref *cause)
{
    struct device device;
    device_identify(call, id, &device);
    struct subject subject = {.device = &device.identity};
    bool is_overridden = false;
    FOR_EACH_RULE (rule, active_rules(), &subject, RULE_DEVICE_INFO) {
        if (device_query_override(&rule->values[RULE_DEVICE_INFO], name, answer)) {
            is_overridden = true;
            *cause = influence_of_rule(rule, RULE_DEVICE_INFO);
        }
    }
    if (!device.identity.name[0] || (!is_overridden && !fetch(call, id, name, answer)))
        return false;

    if (is_size_limit(name)) {
        trace_ref change = change_limits(answer->data, answer->length / sizeof(size_t), &subject);
        *cause = change ? change : *cause;
        return true;
    }
    if (name == CL_DEVICE_EXTENSIONS &&
        rules_next(active_rules(), &subject, RULE_HIDE_EXTENSION, NULL))
        hide_names(&subject, answer);
    else if (name == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        hide_versioned_names(&subject, answer);
    else
        return is_overridden;
    return true;
}

static bool lower_to_budget(void *answer)
{
    cl_ulong bytes;
    memcpy(&bytes, answer, sizeof bytes);
    cl_ulong lowered = budget_lower(bytes);
    memcpy(answer, &lowered, sizeof lowered);
    return lowered < bytes;
}

cl_int cl_get_device_info(struct cl_call *call, cl_device_id id, cl_device_info name, size_t size,
                          void *value, size_t *needed)
{
    SCOPED_TEXT(answer);
    trace_ref cause = 0;
    cl_int status = may_change(name) && ruled_answer(call, id, name, &answer, &cause)
                        ? answer_with(&answer, size, value, needed)
                        : CALL_DRIVER(call, clGetDeviceInfo, id, name, size, value, needed);
    if (status != CL_SUCCESS)
        call->subject = device_query_name(name);
    if (status != CL_SUCCESS || !value)
        return status;
    if ((name == CL_DEVICE_GLOBAL_MEM_SIZE || name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) &&
        lower_to_budget(value))
        cause = influence_of_setting("GPUSHIM_MEMORY_BUDGET");
    limits_note_device(call, id, name, value, size, cause);
    return status;
}

static trace_ref change_kernel_limit(struct cl_call *call, cl_kernel handle, cl_device_id id,
                                     cl_kernel_work_group_info name, void *value)
{
    if (!limits_may_change())
        return 0;
    /* With no device given, the kernel's context has only one that it was built for. */
    struct device device = {0};
    cl_context context = NULL;
    if (id)
        device_identify(call, id, &device);
    else if (DRIVER(call, clGetKernelInfo)(handle, CL_KERNEL_CONTEXT, sizeof(cl_context), &context,
                                           NULL) == CL_SUCCESS)
        device_of_context(call, context, RULE_MAX_WORK_GROUP, &device);
    struct subject subject = kernel_subject(kernel_find(handle), &device);
    return name == CL_KERNEL_WORK_GROUP_SIZE ? change_limits(value, 1, &subject)
                                             : lower_sizes(value, 1, &subject);
}

cl_int cl_get_kernel_group_info(struct cl_call *call, cl_kernel handle, cl_device_id id,
                                cl_kernel_work_group_info name, size_t size, void *value,
                                size_t *needed)
{
    cl_int status =
        CALL_DRIVER(call, clGetKernelWorkGroupInfo, handle, id, name, size, value, needed);
    bool is_limit =
        name == CL_KERNEL_WORK_GROUP_SIZE || name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
    if (status != CL_SUCCESS || !value || !is_limit || size < sizeof(size_t))
        return status;
    size_t stated;
    memcpy(&stated, value, sizeof stated);
    trace_ref cause = change_kernel_limit(call, handle, id, name, value);
    const struct kernel *kernel = kernel_find(handle);
    if (name == CL_KERNEL_WORK_GROUP_SIZE)
        limits_note_kernel(kernel ? kernel->name : NULL, value, stated, cause);
    return status;
}

cl_int cl_get_context_info(struct cl_call *call, cl_context context, cl_context_info name,
                           size_t size, void *value, size_t *needed)
{
    cl_int status = CALL_DRIVER(call, clGetContextInfo, context, name, size, value, needed);
    if (status != CL_SUCCESS || !value || name != CL_CONTEXT_REFERENCE_COUNT)
        return status;
    *(cl_uint *)value -= variants_references(context);
    cl_uint substitutes = (cl_uint)programs_with_substitutes(context);
    if (substitutes > 0)
        *(cl_uint *)value -= substitutes * program_context_references(call, context);
    return status;
}
