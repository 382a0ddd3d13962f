#include "shimreport/model.h"

#include "base/base.h"
#include "formats/cuda_codes.h"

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
                           &report->programs,
                           &report->repairs,
                           &report->oversizes,
                           &report->suspects,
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

int error_gpu_code(const struct error *error)
{
    bool is_other = strcmp(error->api, "opencl") == 0 || starts_with(error->call, "nvrtc");
    return is_other ? 0 : cuda_modern_code(error->code, error->name);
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

uint64_t process_held_bytes(const struct process *process)
{
    return process->bytes - MIN(process->contained_bytes, process->bytes) + process->unfreed_bytes;
}

const struct site *site_maker(const struct site *site)
{
    return site->maker ? site->maker : site;
}

const struct stack *site_origin(const struct site *site)
{
    return site->maker ? site->maker->stack : NULL;
}

static bool containment_keeps_up(const struct report *report, const struct site *site)
{
    const struct contained *contained = &site_maker(site)->contained;
    uint64_t staying = 0;
    for (size_t i = 0; i < EXEMPTION_COUNT; i++)
        staying += contained->left_alone[i];
    /* Where events are contained too, those that keep a buffer alive soon go. */
    FOR_EACH (const struct unfreed, unfreed, report->unfreed)
        staying +=
            unfreed->site == site && !(report->containment & CONTAIN_EVENTS) ? unfreed->count : 0;
    return contained->times > 0 && staying < GROWTH_LEAST && !report->containment_obstacle;
}

double site_growth_on_device(const struct report *report, const struct site *site)
{
    return kind_is_on_device(site->kind) && !containment_keeps_up(report, site)
               ? site->bytes_per_second
               : 0;
}

uint64_t report_device_bytes(const struct report *report)
{
    uint64_t capacity = 0;
    FOR_EACH (struct device, device, report->devices)
        capacity = capacity ? MIN(capacity, device->memory_bytes) : device->memory_bytes;
    return capacity;
}

double report_seconds_until_full(const struct report *report, double bytes_per_second)
{
    uint64_t capacity = report_device_bytes(report);
    uint64_t held = 0;
    for (enum trace_kind kind = 0; kind < KIND_COUNT; kind++)
        held += kind_is_on_device(kind)
                    ? report->totals[kind].bytes + report->totals[kind].bytes_freed_late
                    : 0;
    FOR_EACH (struct process, process, report->processes)
        held -= MIN(process->contained_bytes, held);
    return bytes_per_second > 0 && capacity > held ? (double)(capacity - held) / bytes_per_second
                                                   : 0;
}

const struct process *report_same_process(const struct report *report,
                                          const struct process *process)
{
    FOR_EACH (const struct process, other, report->processes) {
        if (other->process_id == process->process_id && other->pid == process->pid &&
            other->started_unix_s == process->started_unix_s)
            return other;
    }
    return NULL;
}

const struct site *report_site_of(const struct report *report, const char *call)
{
    FOR_EACH (struct site, site, report->sites) {
        if (strcmp(site->call, call) == 0)
            return site;
    }
    return NULL;
}
