/* Devices, and the programs and kernels that were built, launched and repaired on them. */
#include "shimreport/read/records.h"

#include "base/base.h"
#include "shimreport/read/limits.h"

#include <inttypes.h>

void read_build(struct reader *reader, const void *raw)
{
    const struct trace_build *record = raw;
    struct build model = {.call = FIELD(reader, record->call.name),
                          .stack = stacks_get(reader->stacks, record->stack),
                          .options = reader_text(reader, record->options),
                          .source_hash = record->source_hash};
    struct build *build = MERGE(reader, builds, model, "%" PRIx64 " %p %p", model.source_hash,
                                (void *)model.options, (void *)model.stack);
    build->count = MAX(build->count, record->count);
    build->failures = MAX(build->failures, record->failures);
}

void read_build_times(struct reader *reader, const void *raw)
{
    const struct trace_build_times *record = raw;
    struct program model = {.kernel = reader_text(reader, record->kernel),
                            .stack = stacks_get(reader->stacks, record->stack),
                            .options = reader_text(reader, record->options)};
    struct program *program = MERGE(reader, programs, model, "%" PRIx64 " %p %p", record->code_hash,
                                    (void *)model.options, (void *)model.stack);
    if (record->why_not_cached)
        program->why_not_cached = reader_text(reader, record->why_not_cached);
    program->cache_would_serve |= record->cache_would_serve != 0;
    program->builds += record->builds;
    program->cached_builds += record->cached_builds;
    program->build_seconds += seconds_between(0, record->build_ns);
    program->fold_seconds += seconds_between(0, record->fold_ns);
    program->repair_seconds += seconds_between(0, record->repair_ns);
}

void read_device(struct reader *reader, const void *raw)
{
    const struct trace_device *record = raw;
    struct device model = {reader_name(reader, record->name),
                           reader_name(reader, record->vendor),
                           reader_name(reader, record->driver),
                           record->is_cpu != 0,
                           record->memory_bytes,
                           record->max_work_group};
    (void)MERGE(reader, devices, model, "%s\n%s", model.name, model.driver);
}

static struct kernel *kernel_named(struct reader *reader, trace_ref ref)
{
    struct kernel model = {.name = reader_name(reader, ref)};
    return MERGE(reader, kernels, model, "%s", model.name);
}

void read_kernel(struct reader *reader, const void *raw)
{
    const struct trace_kernel *record = raw;
    struct kernel *kernel = kernel_named(reader, record->name);
    kernel->launches += record->launches;
    kernel->timed_launches += record->timed_launches;
    kernel->device_seconds += seconds_between(0, record->device_ns);
    reader->process->launches += record->launches;
}

void read_repair(struct reader *reader, const void *raw)
{
    const struct trace_repair *record = raw;
    struct kernel *kernel = kernel_named(reader, record->kernel);
    struct repair model = {
        .kernel = kernel->name,
        .device = reader_name(reader, record->device),
        .strategy = reader_text(reader, record->strategy),
        .problem = reader_name(reader, record->problem),
        .reason = reader_text(reader, record->reason),
        .advice = reader_text(reader, record->advice),
        .fingerprint = record->fingerprint,
        .limit = record->limit,
    };
    memcpy(model.requested, record->requested, sizeof model.requested);
    memcpy(model.used, record->used, sizeof model.used);
    limit_describe_repair(&model);
    struct repair *repair =
        MERGE(reader, repairs, model, "%s %s %p %p %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
              model.kernel, model.device, (void *)model.strategy, (void *)model.reason,
              model.fingerprint, model.requested[0], model.requested[1], model.requested[2]);
    repair->count += record->count;
    *(model.strategy ? &kernel->repaired : &kernel->refused) += record->count;
}

static void free_code(void *code)
{
    g_string_free(code, TRUE);
}

void read_code(struct reader *reader, const void *raw)
{
    const struct trace_code *record = raw;
    const char *piece = trace_string(reader->trace, record->text);
    struct unfolded model = {reader_text(reader, record->kernel),
                             reader_text(reader, record->standard), record->identity,
                             .fingerprint = record->fingerprint};
    if (!piece)
        return;
    struct unfolded *kernel = MERGE(reader, unfolded, model, "%" PRIx64, model.identity);
    if (!kernel->code)
        kernel->code = pool_keep(reader->report->pool, g_string_new(NULL), free_code);
    if (record->part == kernel->parts) {
        g_string_append(kernel->code, piece);
        kernel->parts++;
    }
}
