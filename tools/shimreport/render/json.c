/* The report as JSON. Scripts depend on these fields: add to them, but never change one. */
#include "base/hash.h"
#include "shimreport/analyse/containment.h"
#include "shimreport/format.h"
#include "shimreport/render/json_stream.h"
#include "shimreport/render/views.h"
#include "shimreport/verdict.h"

#include <inttypes.h>
#include <jansson.h>

#define NUMBER(value) ((json_int_t)MIN((uint64_t)(value), (uint64_t)INT64_MAX))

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

/* Stacks share most of their frames, so each is converted once. It lasts while a report is
 * converted. */
static GHashTable *converted_frames;

static guint hash_frame(const void *key)
{
    const struct frame *frame = key;
    return (guint)hash_mix(hash_mix(frame->address, frame->line), (uintptr_t)frame->function);
}

static gboolean frames_equal(const void *first, const void *second)
{
    const struct frame *a = first;
    const struct frame *b = second;
    return a->function == b->function && a->file == b->file && a->line == b->line &&
           a->module == b->module && a->address == b->address && a->is_inlined == b->is_inlined &&
           a->kind == b->kind;
}

static json_t *of_frame(const struct frame *frame)
{
    static const char *const kinds[] = {"native", "python", "generated"};
    json_t *known = g_hash_table_lookup(converted_frames, frame);
    if (known)
        return json_incref(known);
    known =
        json_pack("{ss? ss? so ss? so ss sb sb}", "function", frame->function, "file", frame->file,
                  "line", frame->line ? json_integer(frame->line) : json_null(), "module",
                  frame->module, "address", hexadecimal("0x", 1, frame->address), "kind",
                  kinds[frame->kind], "inlined", frame->is_inlined, "own", frame_is_users(frame));
    g_hash_table_insert(converted_frames, (void *)frame, known);
    return json_incref(known);
}

static json_t *of_stack(const struct stack *stack)
{
    json_t *frames = stack ? json_array() : json_null();
    for (size_t i = 0; stack && i < stack->count; i++)
        json_array_append_new(frames, of_frame(&stack->frames[i]));
    return frames;
}

static json_t *of_leak(const struct report *report, const void *entry)
{
    static const char *const growths[] = {"once", "growing", "cache"};
    const struct site *site = entry;
    return json_pack(
        "{sb sb ss so ss sI sI sI sI ss sb ss so so so ss? ss so so}", "freed_late",
        site->was_freed_late, "workers_table", site->is_workers_table, "api", site->api, "device",
        site->device >= 0 ? json_integer(site->device) : json_null(), "kind",
        trace_kind_id(site->kind), "count", NUMBER(site->objects), "bytes", NUMBER(site->bytes),
        "references", NUMBER(site->references), "made", NUMBER(site->made), "call", site->call,
        "retain", site->is_retain, "growth", growths[site->growth], "per_second",
        real_or_null(site->per_second), "bytes_per_second", real_or_null(site->bytes_per_second),
        "seconds_until_full",
        real_or_null(report_seconds_until_full(report, site_growth_on_device(report, site))),
        "suppressed_by", site->suppressed_by, "place", format_place(report->pool, site->stack),
        "stack", of_stack(site->stack), "made_at", of_stack(site_origin(site)));
}

static json_t *of_error(const struct report *report, const void *entry)
{
    const struct error *error = entry;
    return json_pack("{ss ss si ss? sI ss ss? ss? ss? sf ss? ss? sb ss so}", "api", error->api,
                     "call", error->call, "code", (int)error->code, "name", error->name, "count",
                     NUMBER(error->count), "explanation", error->explanation, "advice",
                     error->advice, "subject", error->subject, "log", error->detail,
                     "first_seconds", error->first_seconds, "suppressed_by", error->suppressed_by,
                     "follows", error->follows ? error->follows->call : NULL, "recovered",
                     error->is_recovered, "place", format_place(report->pool, error->stack),
                     "stack", of_stack(error->stack));
}

static json_t *of_sizes(const uint64_t sizes[3])
{
    json_t *list = sizes[0] ? json_array() : json_null();
    for (size_t i = 0; i < 3 && sizes[i] && sizes[0] != TRACE_VARIOUS_SIZES; i++)
        json_array_append_new(list, json_integer(NUMBER(sizes[i])));
    return list;
}

static json_t *of_verification(const struct verification *known)
{
    return !known->state
               ? NULL
               : json_pack("{sb ss ss ss ss?}", "verified",
                           verdict_is_good(known->repair) && known->board < VERDICT_UNCLEAR,
                           "state", known->state, "repair", verdict_id(known->repair), "board",
                           verdict_id(known->board), "advice", known->advice);
}

static json_t *repairs_that(const struct report *report, bool were_made)
{
    json_t *list = json_array();
    FOR_EACH (struct repair, repair, report->repairs) {
        if ((repair->strategy != NULL) == were_made)
            json_array_append_new(
                list,
                json_pack("{ss ss? sI ss so so so sI ss ss? ss? sb so?}", "kernel", repair->kernel,
                          "strategy", repair->strategy, "count", NUMBER(repair->count), "device",
                          repair->device, "source", hexadecimal("", 16, repair->fingerprint),
                          "requested", of_sizes(repair->requested), "used", of_sizes(repair->used),
                          "limit", NUMBER(repair->limit), "problem", repair->problem, "reason",
                          repair->reason, "advice", repair->advice, "unproven",
                          repair_is_unproven(repair), "verification",
                          of_verification(&repair->verification)));
    }
    return list;
}

static json_t *of_site(const struct site *site)
{
    return site ? json_pack("{ss ss so}", "kind", trace_kind_id(site->kind), "call", site->call,
                            "stack", of_stack(site->stack))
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

static json_t *of_contained_site(const struct report *report, const struct site *site)
{
    json_t *reasons = json_object();
    for (enum trace_exemption why = NOT_EXEMPT + 1; why < EXEMPTION_COUNT; why++) {
        if (site->contained.left_alone[why] > 0)
            json_object_set_new(reasons, exemption_id(why),
                                json_integer(NUMBER(site->contained.left_alone[why])));
    }
    return json_pack("{ss ss ss sI sI sI sI so}", "kind", trace_kind_id(site->kind), "call",
                     site->call, "place", format_place(report->pool, site->stack), "count",
                     NUMBER(site->contained.objects), "bytes", NUMBER(site->contained.bytes),
                     "times", NUMBER(site->contained.times), "late_uses",
                     NUMBER(site->contained.late_uses), "left_alone", reasons);
}

static json_t *of_containment(const struct report *report)
{
    if (!report->containment)
        return json_null();
    json_t *sites = json_array();
    FOR_EACH (struct site, site, report->sites) {
        if (site_met_containment(site))
            json_array_append_new(sites, of_contained_site(report, site));
    }
    return json_pack("{sb sb ss? so}", "events", (report->containment & CONTAIN_EVENTS) != 0,
                     "buffers", (report->containment & CONTAIN_BUFFERS) != 0, "stopped_by",
                     report->containment_obstacle, "sites", sites);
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
    return json_pack("{ss so sI sI sI}", "name", kernel->name, "device_seconds",
                     kernel->timed_launches ? json_real(kernel->device_seconds) : json_null(),
                     "launches", NUMBER(kernel->launches), "repaired", NUMBER(kernel->repaired),
                     "refused", NUMBER(kernel->refused));
}

static json_t *of_program(const struct report *report, const void *entry)
{
    const struct program *program = entry;
    return json_pack("{ss? ss? ss sI sI ss? sf sf sf}", "kernel", program->kernel, "options",
                     program->options, "place", format_place(report->pool, program->stack),
                     "builds", NUMBER(program->builds), "cached", NUMBER(program->cached_builds),
                     "why_not_cached", program->why_not_cached, "build_seconds",
                     program->build_seconds, "fold_seconds", program->fold_seconds,
                     "repair_seconds", program->repair_seconds);
}

static json_t *of_device(const struct report *report G_GNUC_UNUSED, const void *entry)
{
    const struct device *device = entry;
    return json_pack("{ss ss ss sb sI}", "name", device->name, "vendor", device->vendor, "driver",
                     device->driver, "cpu", device->is_cpu, "memory_bytes",
                     NUMBER(device->memory_bytes));
}

static json_t *timeline_of(const struct process *process)
{
    json_t *samples = json_array();
    for (const struct trace_sample *at = process->samples;
         at && at < process->samples + process->sample_count; at++)
        json_array_append_new(samples,
                              json_pack("{sf sI sI sI}", "seconds", (double)at->time_ns / 1e9,
                                        "objects", NUMBER(at->objects), "bytes", NUMBER(at->bytes),
                                        "resident_bytes", NUMBER(at->resident_bytes)));
    return samples;
}

static json_t *of_kernel_memory(const struct kernel_memory *kernel)
{
    if (!kernel->source && kernel->cma_bytes == 0)
        return json_null();
    return json_pack("{ss? so sI sI}", "source", kernel->source, "bytes",
                     kernel->source ? json_integer(NUMBER(kernel->bytes)) : json_null(),
                     "cma_bytes", NUMBER(kernel->cma_bytes), "cma_used_bytes",
                     NUMBER(kernel->cma_used_bytes));
}

static json_t *of_process(const struct report *report, const void *entry)
{
    static const char *const states[] = {"exited", "running", "stopped-short"};
    const struct process *process = entry;
    return json_pack(
        "{ss ss ss ss sI ss ss so so sI sf sI sI sI sI sI sf so so}", "trace", process->path,
        "program", process->program, "command", process->command, "host", process->host, "pid",
        NUMBER(process->pid), "state", states[process->state], "ending",
        format_ending(report->pool, process), "exit_status",
        process->ending == ENDING_EXIT || process->ending == ENDING_NO_HANDLERS
            ? json_integer(process->ending_number)
            : json_null(),
        "signal",
        process->ending == ENDING_SIGNAL ? json_integer(process->ending_number) : json_null(),
        "started", NUMBER(process->started_unix_s), "seconds", process->seconds, "launches",
        NUMBER(process->launches), "failures", NUMBER(process->failures), "objects",
        NUMBER(process->objects), "bytes", NUMBER(process->bytes), "peak_bytes",
        NUMBER(process->peak_bytes), "peak_seconds", process->peak_seconds, "timeline",
        timeline_of(process), "kernel_memory", of_kernel_memory(&process->kernel));
}

static json_t *of_evidence(const struct report *report, const void *entry)
{
    const struct evidence *evidence = entry;
    const struct stack *stack = evidence->stack;
    return json_pack("{ss sb ss?}", "text", evidence->text, "consequence", evidence->is_consequence,
                     "place", stack ? format_place(report->pool, stack) : NULL);
}

static json_t *of_finding(const struct report *report, const void *entry)
{
    static const char *const severities[] = {"fault", "waste", "note"};
    const struct finding *finding = entry;
    return json_pack("{ss ss ss so ss?}", "type", finding->type, "severity",
                     severities[finding->severity], "title", finding->title, "evidence",
                     list_of(report, finding->evidence, of_evidence), "advice", finding->advice);
}

static json_t *of_influence(const struct report *report, const void *entry)
{
    const struct influence *influence = entry;
    return json_pack("{ss ss ss ss? so ss}", "type", influence->file ? "rule" : "setting", "name",
                     influence->name, "value", influence->value, "file", influence->file, "line",
                     influence->file ? json_integer(influence->line) : json_null(), "text",
                     format_influence(report->pool, influence));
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
            json_object_set_new(totals, trace_kind_id(kind),
                                json_pack("{sI sI sI sI}", "made", NUMBER(total->made), "held",
                                          NUMBER(total->objects), "bytes", NUMBER(total->bytes),
                                          "suppressed", NUMBER(total->suppressed)));
    }
    return totals;
}

static json_t *usage_of(const struct counter *counters)
{
    return json_pack("{sI sI sf sf}", "bytes_to_device", NUMBER(counters[COUNTER_TO_DEVICE].amount),
                     "bytes_to_host", NUMBER(counters[COUNTER_TO_HOST].amount), "build_seconds",
                     (double)counters[COUNTER_BUILDING].amount / 1e9, "wait_seconds",
                     (double)counters[COUNTER_WAITING].amount / 1e9);
}

static json_t *workarounds_of(const struct counter *counters)
{
    static const char *const names[] = {[COUNTER_SPILLED] = "spill",
                                        [COUNTER_PITCHED] = "linear-for-pitched",
                                        [COUNTER_ROW_COPIES] = "row-by-row"};
    json_t *list = json_array();
    for (size_t kind = 0; kind < COUNT_OF(names); kind++) {
        if (names[kind] && counters[kind].count > 0)
            json_array_append_new(list, json_pack("{ss sI sI}", "name", names[kind], "count",
                                                  NUMBER(counters[kind].count), "bytes",
                                                  NUMBER(counters[kind].amount)));
    }
    return list;
}

void json_print(json_t *root, FILE *file)
{
    json_dumpf(root, file, JSON_STYLE);
    fputc('\n', file);
    json_decref(root);
}

json_t *json_of_findings(const struct report *report)
{
    return list_of(report, report->findings, of_finding);
}

void json_write_report(const struct report *report, json_dump_callback_t write, FILE *file)
{
    converted_frames = g_hash_table_new_full(hash_frame, frames_equal, NULL, json_drop);
    const struct {
        const char *name;
        json_t *value; /* or else a list, whose entries are converted as they are written */
        const GPtrArray *entries;
        converter *convert;
    } fields[] = {
        {"schema", .value = json_integer(1)},
        {"complete", .value = json_boolean(report_is_complete(report))},
        {"all_clear", .value = json_boolean(report_is_all_clear(report))},
        {"verdict", .value = json_string(report_verdict(report))},
        {"changed_by", .entries = report->influences, of_influence},
        {"findings", .entries = report->findings, of_finding},
        {"leaks", .entries = report->leaks, of_leak},
        {"histories", .value = json_of_histories(report)},
        {"errors", .entries = report->errors, of_error},
        {"repairs", .value = repairs_that(report, true)},
        {"refusals", .value = repairs_that(report, false)},
        {"misuse", .entries = report->misuses, of_misuse},
        {"unfreed", .entries = report->unfreed, of_unfreed},
        {"suppressed", .entries = report->suppressed_leaks, of_leak},
        {"suppressed_errors", .entries = report->suppressed_errors, of_error},
        {"workarounds", .value = workarounds_of(report->counters)},
        {"containment", .value = of_containment(report)},
        {"usage", .value = usage_of(report->counters)},
        {"totals", .value = totals_of(report)},
        {"peak_holders", .entries = report->peak_holders, of_peak_holder},
        {"kernels", .entries = report->kernels, of_kernel},
        {"programs", .entries = report->programs, of_program},
        {"build_cache_advice", .value = json_pack("s?", format_cache_advice(report))},
        {"devices", .entries = report->devices, of_device},
        {"processes", .entries = report->processes, of_process},
        {"warnings", .entries = report->warnings, of_string},
    };
    struct json_stream stream = json_stream_open(write, file);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!fields[i].convert) {
            json_stream_field(&stream, fields[i].name, fields[i].value);
            continue;
        }
        json_stream_begin_list(&stream, fields[i].name);
        FOR_EACH (const char, entry, fields[i].entries)
            json_stream_item(&stream, fields[i].convert(report, entry));
        json_stream_end_list(&stream);
    }
    json_stream_close(&stream);
    g_clear_pointer(&converted_frames, g_hash_table_unref);
}

static int write_plainly(const char *json, size_t size, void *file)
{
    return fwrite(json, 1, size, file) == size ? 0 : -1;
}

void render_json(const struct report *report, FILE *file)
{
    json_write_report(report, write_plainly, file);
    fputc('\n', file);
}
