#include "shimreport/model.h"

#include "base/base.h"

struct report *report_new(void)
{
    struct pool *pool = pool_new();
    struct report *report = POOL_NEW(pool, struct report);
    report->pool = pool;
    GPtrArray **lists[] = {&report->processes,
                           &report->devices,
                           &report->sites,
                           &report->unfreed,
                           &report->errors,
                           &report->misuses,
                           &report->unfollowed,
                           &report->builds,
                           &report->repairs,
                           &report->kernels,
                           &report->unfolded,
                           &report->answers,
                           &report->influences,
                           &report->warnings,
                           &report->leaks,
                           &report->suppressed_leaks,
                           &report->suppressed_errors,
                           &report->peak_holders,
                           &report->findings};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        *lists[i] = pool_list(pool);
    return report;
}

void report_free(struct report *report)
{
    pool_free(report->pool);
}

void report_warn(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *warning = pool_string(report->pool, text);
    if (!g_ptr_array_find(report->warnings, warning, NULL))
        g_ptr_array_add(report->warnings, (char *)warning);
}

bool report_is_complete(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (process->state != PROCESS_EXITED)
            return false;
    }
    return true;
}

bool kind_is_on_device(enum trace_kind kind)
{
    return kind != KIND_HOST && kind != KIND_REGISTERED && kind != KIND_MANAGED;
}

long long error_fact(const struct error *error, const char *name, long long otherwise)
{
    for (const char *line = error->facts; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (starts_with(line, name) && line[strlen(name)] == '=')
            return g_ascii_strtoll(line + strlen(name) + 1, NULL, 10);
    }
    return otherwise;
}

double report_seconds_until_full(const struct report *report, double bytes_per_second)
{
    uint64_t capacity = 0;
    uint64_t held = 0;
    FOR_EACH (struct device, device, report->devices)
        capacity = capacity ? MIN(capacity, device->memory_bytes) : device->memory_bytes;
    for (enum trace_kind kind = 0; kind < KIND_COUNT; kind++)
        held += kind_is_on_device(kind) ? report->totals[kind].bytes : 0;
    return bytes_per_second > 0 && capacity > held ? (double)(capacity - held) / bytes_per_second
                                                   : 0;
}

static bool is_installed_library(const char *path)
{
    static const char *const starts[] = {"/lib",          "/usr/lib",        "/usr/local/lib",
                                         "/usr/include/", "/usr/local/cuda", "/opt/rocm",
                                         "<frozen"};
    for (size_t i = 0; path && i < COUNT_OF(starts); i++) {
        if (starts_with(path, starts[i]))
            return true;
    }
    return path && (strstr(path, "-packages/") || strstr(path, "/lib/python"));
}

bool frame_is_users(const struct frame *frame)
{
    if (frame->kind == FRAME_GENERATED)
        return frame->function && !starts_with(frame->function, "(wrapper");
    if (frame->function && strcmp(frame->function, "_start") == 0)
        return false;
    /* A static CUDA runtime, and the stubs that nvcc writes, are in the user's own binary. */
    static const char *const generated[] = {"libcudart_static_", "__cudart", "__cuda",
                                            "__device_stub", "__wrapper__device_stub"};
    for (size_t i = 0; frame->function && i < COUNT_OF(generated); i++) {
        if (starts_with(frame->function, generated[i]))
            return false;
    }
    if (frame->function && !frame->line && starts_with(frame->function, "cuda") &&
        g_ascii_isupper(frame->function[4]))
        return false;
    bool is_runtime = frame->module && (starts_with(base_name(frame->module), "mono") ||
                                        starts_with(base_name(frame->module), "python"));
    return !is_runtime && !is_installed_library(frame->module) &&
           !is_installed_library(frame->file);
}

size_t stack_lead(const struct stack *stack)
{
    size_t lead = stack->count;
    for (size_t i = stack->count; i-- > 0;) {
        /* nvcc gives each kernel a host function on the kernel's own line. The launch is its
         * caller. */
        const char *callee = i > 0 ? stack->frames[i - 1].function : NULL;
        bool is_kernel_itself = callee && strstr(callee, "__device_stub");
        /* A line is worth more than being further in. */
        if (frame_is_users(&stack->frames[i]) && !is_kernel_itself &&
            (lead == stack->count || stack->frames[i].line || !stack->frames[lead].line))
            lead = i;
    }
    return lead < stack->count ? lead : 0;
}
