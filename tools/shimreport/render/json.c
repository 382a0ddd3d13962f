/* The report as JSON. Scripts depend on these fields: add to them, but never change one. */
#include "base/base.h"
#include "shimreport/render/views.h"
#include "shimreport/words.h"

#include <inttypes.h>
#include <jansson.h>

#define NUMBER(value) ((json_int_t)SMALLER((uint64_t)(value), (uint64_t)INT64_MAX))

typedef json_t *converter(const struct report *report, const void *entry);

static json_t *list_of(const struct report *report, const GPtrArray *entries, converter *convert)
{
    json_t *list = json_array();
    FOR_EACH (const char, entry, entries)
        json_array_append_new(list, convert(report, entry));
    return list;
}

static json_t *real_or_null(double value)
{
    return value > 0 ? json_real(value) : json_null();
}

static json_t *hexadecimal(const char *prefix, int digits, uint64_t value)
{
    return value ? json_sprintf("%s%0*" PRIx64, prefix, digits, value) : json_null();
}

static json_t *of_stack(const struct stack *stack)
{
    static const char *const kinds[] = {"native", "python", "generated"};
    json_t *frames = stack ? json_array() : json_null();
    for (size_t i = 0; stack && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        json_array_append_new(
            frames,
            json_pack("{ss? ss? so ss? so ss sb}", "function", frame->function, "file", frame->file,
                      "line", frame->line ? json_integer(frame->line) : json_null(), "module",
                      frame->module, "address", hexadecimal("0x", 1, frame->address), "kind",
                      kinds[frame->kind], "inlined", frame->is_inlined));
    }
    return frames;
}

static json_t *of_leak(const struct report *report, const void *entry)
{
    static const char *const growths[] = {"once", "growing", "cache"};
    const struct site *site = entry;
    return json_pack("{ss ss sI sI sI sI ss sb ss so so so ss? so so}", "api", site->api, "kind",
                     trace_kind_name(site->kind, 1), "count", NUMBER(site->objects), "bytes",
                     NUMBER(site->bytes), "references", NUMBER(site->references), "made",
                     NUMBER(site->made), "call", site->call, "retain", site->is_retain, "growth",
                     growths[site->growth], "per_second", real_or_null(site->per_second),
                     "bytes_per_second", real_or_null(site->bytes_per_second), "seconds_until_full",
                     real_or_null(report_seconds_until_full(report, site->bytes_per_second)),
                     "suppressed_by", site->suppressed_by, "stack", of_stack(site->stack),
                     "made_at", of_stack(site->origin));
}

static json_t *of_error(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    const struct error *error = entry;
    return json_pack("{ss ss si ss? sI ss ss? ss? ss? sf ss? so}", "api", error->api, "call",
                     error->call, "code", (int)error->code, "name", error->name, "count",
                     NUMBER(error->count), "explanation", error->explanation, "advice",
                     error->advice, "subject", error->subject, "log", error->detail,
                     "first_seconds", error->first_seconds, "suppressed_by", error->suppressed_by,
                     "stack", of_stack(error->stack));
}

static json_t *of_sizes(const uint64_t sizes[3])
{
    json_t *list = sizes[0] ? json_array() : json_null();
    for (size_t i = 0; i < 3 && sizes[i]; i++)
        json_array_append_new(list, json_integer(NUMBER(sizes[i])));
    return list;
}

static json_t *repairs_that(const struct report *report, bool were_made)
{
    json_t *list = json_array();
    FOR_EACH (struct repair, repair, report->repairs) {
        if ((repair->strategy != NULL) == were_made)
            json_array_append_new(
                list,
                json_pack("{ss ss? sI ss so so so sI ss ss? ss?}", "kernel", repair->kernel,
                          "strategy", repair->strategy, "count", NUMBER(repair->count), "device",
                          repair->device, "source", hexadecimal("", 16, repair->fingerprint),
                          "requested", of_sizes(repair->requested), "used", of_sizes(repair->used),
                          "limit", NUMBER(repair->limit), "problem", repair->problem, "reason",
                          repair->reason, "advice", repair->advice));
    }
    return list;
}

static json_t *of_site(const struct site *site)
{
    return site ? json_pack("{ss ss so}", "kind", trace_kind_name(site->kind, 1), "call",
                            site->call, "stack", of_stack(site->stack))
                : json_null();
}

static json_t *of_misuse(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    const struct misuse *misuse = entry;
    return json_pack("{ss ss sI so so}", "type",
                     misuse->kind == MISUSE_DOUBLE_RELEASE ? "double-release" : "use-after-release",
                     "call", misuse->call, "count", NUMBER(misuse->count), "stack",
                     of_stack(misuse->stack), "object", of_site(misuse->site));
}

static json_t *of_unfreed(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    const struct unfreed *unfreed = entry;
    return json_pack("{sI sI so so}", "count", NUMBER(unfreed->count), "bytes",
                     NUMBER(unfreed->bytes), "object", of_site(unfreed->site), "holder",
                     of_site(unfreed->holder));
}

static json_t *of_peak_holder(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    json_t *holder = of_site(entry);
    json_object_set_new(holder, "bytes",
                        json_integer(NUMBER(((const struct site *)entry)->bytes_at_peak)));
    return holder;
}

static json_t *of_kernel(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    const struct kernel *kernel = entry;
    return json_pack("{ss sI sI sI}", "name", kernel->name, "launches", NUMBER(kernel->launches),
                     "repaired", NUMBER(kernel->repaired), "refused", NUMBER(kernel->refused));
}

static json_t *of_device(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    const struct device *device = entry;
    return json_pack("{ss ss ss sb sI}", "name", device->name, "vendor", device->vendor, "driver",
                     device->driver, "cpu", device->is_cpu, "memory_bytes",
                     NUMBER(device->memory_bytes));
}

static json_t *of_process(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    static const char *const states[] = {"exited", "running", "stopped-short"};
    const struct process *process = entry;
    return json_pack("{ss ss ss ss sI ss sI sf sI sI sI sI sI sf}", "trace", process->path,
                     "program", process->program, "command", process->command, "host",
                     process->host, "pid", NUMBER(process->pid), "state", states[process->state],
                     "started", NUMBER(process->started_unix_s), "seconds", process->seconds,
                     "launches", NUMBER(process->launches), "failures", NUMBER(process->failures),
                     "objects", NUMBER(process->objects), "bytes", NUMBER(process->bytes),
                     "peak_bytes", NUMBER(process->peak_bytes), "peak_seconds",
                     process->peak_seconds);
}

static json_t *of_evidence(const struct report *report, const void *entry)
{
    const struct evidence *evidence = entry;
    const struct stack *stack = evidence->stack;
    return json_pack("{ss ss?}", "text", evidence->text, "place",
                     stack ? say_place(report->pool, stack) : NULL);
}

static json_t *of_finding(const struct report *report, const void *entry)
{
    static const char *const severities[] = {"fault", "waste", "note"};
    const struct finding *finding = entry;
    return json_pack("{ss ss ss so ss?}", "type", finding->type, "severity",
                     severities[finding->severity], "title", finding->title, "evidence",
                     list_of(report, finding->evidence, of_evidence), "advice", finding->advice);
}

static json_t *of_string(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    return json_string(entry);
}

static json_t *totals_of(const struct report *report)
{
    json_t *totals = json_object();
    for (uint32_t kind = 0; kind < KIND_COUNT; kind++) {
        const struct kind_total *total = &report->totals[kind];
        if (total->made > 0 || total->objects > 0)
            json_object_set_new(totals, trace_kind_name(kind, 1),
                                json_pack("{sI sI sI sI}", "made", NUMBER(total->made), "held",
                                          NUMBER(total->objects), "bytes", NUMBER(total->bytes),
                                          "suppressed", NUMBER(total->suppressed)));
    }
    return totals;
}

void render_json(const struct report *report, FILE *file)
{
    const struct {
        const char *name;
        json_t *value;
    } fields[] = {
        {"schema", json_integer(1)},
        {"complete", json_boolean(report_is_complete(report))},
        {"findings", list_of(report, report->findings, of_finding)},
        {"leaks", list_of(report, report->leaks, of_leak)},
        {"errors", list_of(report, report->errors, of_error)},
        {"repairs", repairs_that(report, true)},
        {"refusals", repairs_that(report, false)},
        {"misuse", list_of(report, report->misuses, of_misuse)},
        {"unfreed", list_of(report, report->unfreed, of_unfreed)},
        {"suppressed", list_of(report, report->suppressed_leaks, of_leak)},
        {"suppressed_errors", list_of(report, report->suppressed_errors, of_error)},
        {"totals", totals_of(report)},
        {"peak_holders", list_of(report, report->peak_holders, of_peak_holder)},
        {"kernels", list_of(report, report->kernels, of_kernel)},
        {"devices", list_of(report, report->devices, of_device)},
        {"processes", list_of(report, report->processes, of_process)},
        {"warnings", list_of(report, report->warnings, of_string)},
    };
    json_t *root = json_object();
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(root, fields[i].name, fields[i].value);
    /* ASCII, so that no terminal takes a C1 character for a control code. */
    json_dumpf(root, file, JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    fputc('\n', file);
    json_decref(root);
}
