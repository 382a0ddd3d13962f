#include "shimreport/read/reader.h"

#include "base/base.h"
#include "formats/cuda_types.h"
#include "shimreport/progress.h"
#include "shimreport/read/course.h"
#include "shimreport/read/demangle.h"
#include "shimreport/read/gpu_codes.h"
#include "shimreport/read/history.h"
#include "shimreport/read/limits.h"
#include "shimreport/read/stacks.h"

#include <inttypes.h>

struct reader {
    struct report *report;
    struct stacks *stacks;
    GHashTable *entries; /* of every list, by what identifies them */

    const struct trace *trace;
    struct process *process;
    GHashTable *sites;  /* by ref */
    GHashTable *errors; /* by ref */
};

struct reader *reader_new(struct report *report, const char *sysroot)
{
    struct reader *reader = POOL_NEW(report->pool, struct reader);
    reader->report = report;
    reader->stacks = stacks_new(report, sysroot);
    reader->entries = pool_table(report->pool);
    return reader;
}

/* The entry of a list that has this key, after adding a copy of `model` if there is none. */
static void *merge(struct reader *reader, GPtrArray *list, const char *key, const void *model,
                   size_t size)
{
    void *entry = g_hash_table_lookup(reader->entries, key);
    if (!entry) {
        entry = pool_keep(reader->report->pool, g_memdup2(model, size), g_free);
        g_hash_table_insert(reader->entries, (char *)key, entry);
        g_ptr_array_add(list, entry);
    }
    return entry;
}

/* Pooled strings and stacks are unique, so a key may name them by address. */
#define MERGE(reader, list, model, format, ...)                                       \
    (__typeof__(&(model)))merge(                                                      \
        reader, (reader)->report->list,                                               \
        pool_printf((reader)->report->pool, #list " " format, __VA_ARGS__), &(model), \
        sizeof(model))

static const char *text(const struct reader *reader, trace_ref ref)
{
    return pool_string(reader->report->pool, trace_string(reader->trace, ref));
}

static const char *name(const struct reader *reader, trace_ref ref)
{
    const char *found = demangle(reader->report->pool, trace_string(reader->trace, ref));
    return found ? found : "?";
}

#define FIELD(reader, array) pool_printf((reader)->report->pool, "%.*s", (int)sizeof(array), array)

static double seconds_between(uint64_t from_ns, uint64_t to_ns)
{
    return to_ns > from_ns ? (double)(to_ns - from_ns) / 1e9 : 0;
}

/* A process that is killed between two updates can leave a counter just below zero. */
static uint64_t counter(uint64_t value)
{
    return value > INT64_MAX ? 0 : value;
}

static struct site *site_at(const struct reader *reader, trace_ref ref)
{
    return g_hash_table_lookup(reader->sites, GUINT_TO_POINTER(ref));
}

static void add_history(const struct reader *reader, const struct trace_site *record,
                        struct site *site)
{
    double level = seconds_between(record->most_references_ns, reader->trace->header.last_work_ns);
    site->level_seconds = site->process_count == 0 ? level : MIN(site->level_seconds, level);
    site->rising_seconds =
        MAX(site->rising_seconds, seconds_between(record->first_ns, record->most_references_ns));
    site->most_references += record->most_references;
    site->is_before_exit |= reader->process->state != PROCESS_EXITED;
    if (reader->process->ending == ENDING_NO_HANDLERS && reader->process->ending_number == 0)
        site->references_at_bare_exit += counter(record->references);
    site->process_count += site->last_process != reader->process;
    site->last_process = reader->process;
}

static void read_site(struct reader *reader, const void *raw)
{
    const struct trace_site *record = raw;
    if (record->kind >= KIND_COUNT)
        return;
    const struct site *made_at = site_at(reader, record->origin);
    struct site model = {
        .api = FIELD(reader, record->call.api),
        .kind = record->kind,
        .call = FIELD(reader, record->call.name),
        .stack = stacks_get(reader->stacks, record->stack),
        .device = record->device - 1,
        .is_retain = record->is_retain != 0,
    };
    struct site *site = MERGE(reader, sites, model, "%d %d %s %p", model.kind, model.device,
                              model.call, (void *)model.stack);
    g_hash_table_insert(reader->sites, GUINT_TO_POINTER(record->head.ref), site);
    if (made_at && (!site->origin || record->references > 0))
        site->origin = made_at->stack;
    bool has_changed_since_peak = record->peak_seen == reader->trace->header.peak_bytes;
    site->made += record->made;
    site->references += counter(record->references);
    site->objects += counter(record->objects);
    site->bytes += counter(record->bytes);
    site->bytes_at_peak += counter(has_changed_since_peak ? record->bytes_at_peak : record->bytes);
    reader->process->objects += counter(record->objects);
    reader->process->bytes += counter(record->bytes);
    add_history(reader, record, site);
}

static void read_unfreed(struct reader *reader, const void *raw)
{
    const struct trace_unfreed *record = raw;
    struct unfreed model = {.site = site_at(reader, record->site),
                            .holder = site_at(reader, record->holder)};
    if (!model.site || counter(record->count) == 0)
        return;
    struct unfreed *unfreed =
        MERGE(reader, unfreed, model, "%p %p", (void *)model.site, (void *)model.holder);
    unfreed->count += record->count;
    unfreed->bytes += counter(record->bytes);
    reader->process->unfreed_bytes += counter(record->bytes);
}

static void read_containment(struct reader *reader, const void *raw)
{
    const struct trace_containment *record = raw;
    reader->report->containment |= record->kinds & (CONTAIN_EVENTS | CONTAIN_BUFFERS);
    if (record->obstacle)
        reader->report->containment_obstacle = name(reader, record->obstacle);
}

static void read_contained(struct reader *reader, const void *raw)
{
    const struct trace_contained *record = raw;
    struct site *site = site_at(reader, record->site);
    if (!site)
        return;
    site->contained.objects += counter(record->objects);
    site->contained.bytes += counter(record->bytes);
    site->contained.times += record->times;
    site->contained.late_uses += record->late_uses;
    for (size_t i = NOT_EXEMPT + 1; i < EXEMPTION_COUNT; i++)
        site->contained.left_alone[i] += counter(record->left_alone[i]);
    reader->process->contained_objects += counter(record->objects);
    reader->process->contained_bytes += counter(record->bytes);
}

/* What the call was given, if the shim saw it; otherwise what the nearest binary on the stack
 * holds. */
static void find_codes(struct reader *reader, struct error *error)
{
    struct pool *pool = reader->report->pool;
    error->codes = gpu_codes_new(pool);
    struct gpu_code code;
    for (const char *fact = error->facts; fact && (fact = strstr(fact, "code=")); fact++) {
        if (gpu_code_parse(fact + strlen("code="), &code))
            g_array_append_val(error->codes, code);
    }
    for (size_t i = 0; i < error->stack->count && error->codes->len == 0; i++) {
        const char *module = error->stack->frames[i].module;
        const char *file = stacks_file_of(reader->stacks, module);
        if (file && (i == 0 || module != error->stack->frames[i - 1].module) &&
            !gpu_codes_read(file, error->codes))
            error->code_file = module;
    }
}

static void read_failure(struct reader *reader, const void *raw)
{
    const struct trace_failure *record = raw;
    struct error model = {
        .api = FIELD(reader, record->call.api),
        .call = FIELD(reader, record->call.name),
        .code = record->code,
        .name = text(reader, record->code_name),
        .subject = record->subject ? name(reader, record->subject) : NULL,
        .detail = text(reader, record->detail),
        .stack = stacks_get(reader->stacks, record->stack),
        .first_seconds = seconds_between(0, record->first_ns),
        .process = reader->process,
        .facts = text(reader, record->facts),
    };
    struct error *error = MERGE(reader, errors, model, "%s %" PRId32 " %p %p", model.call,
                                model.code, (void *)model.subject, (void *)model.stack);
    int code = error_gpu_code(error);
    if (!error->codes && (code == GPU_NO_KERNEL_IMAGE || code == GPU_UNSUPPORTED_PTX))
        find_codes(reader, error);
    g_hash_table_insert(reader->errors, GUINT_TO_POINTER(record->head.ref), error);
    error->count += record->count;
    reader->process->failures += record->count;
}

static void read_retry(struct reader *reader, const void *raw)
{
    const struct trace_retry *record = raw;
    struct error *error = g_hash_table_lookup(reader->errors, GUINT_TO_POINTER(record->failure));
    if (!error)
        return;
    error->retried += record->count;
    error->has_substitute |= record->is_substitute != 0;
}

/* A text of the shim's wording, with kernels' names demangled. NULL if it was merged away. */
static const char *sentence(const struct reader *reader, trace_ref ref)
{
    const char *found = text(reader, ref);
    if (!found || strcmp(found, TRACE_MERGED_TEXT) == 0)
        return NULL;
    struct pool *pool = reader->report->pool;
    for (const char *at = found; (at = strstr(at, "_Z"));) {
        int length = (int)strcspn(at, " ,.");
        const char *plain = demangle(pool, pool_printf(pool, "%.*s", length, at));
        int before = (int)(at - found);
        found = pool_printf(pool, "%.*s%s%s", before, found, plain, at + length);
        at = found + before + strlen(plain);
    }
    return found;
}

static void read_diagnosis(struct reader *reader, const void *raw)
{
    const struct trace_diagnosis *record = raw;
    struct pool *pool = reader->report->pool;
    struct error *error = g_hash_table_lookup(reader->errors, GUINT_TO_POINTER(record->failure));
    if (!error || error->diagnosis)
        return;
    struct diagnosed *diagnosis = POOL_NEW(pool, struct diagnosed);
    *diagnosis =
        (struct diagnosed){sentence(reader, record->cause), sentence(reader, record->advice),
                           record->lateness, pool_list(pool)};
    for (size_t i = 0; i < TRACE_MAX_CLUES && sentence(reader, record->clues[i].text); i++) {
        struct evidence *clue = POOL_NEW(pool, struct evidence);
        clue->text = sentence(reader, record->clues[i].text);
        clue->stack =
            record->clues[i].stack ? stacks_get(reader->stacks, record->clues[i].stack) : NULL;
        g_ptr_array_add(diagnosis->clues, clue);
    }
    error->diagnosis = diagnosis;
}

static void read_oversize(struct reader *reader, const void *raw)
{
    const struct trace_oversize *record = raw;
    struct oversize model = {
        .kernel = name(reader, record->kernel),
        .stack = stacks_get(reader->stacks, record->stack),
        .excess = sentence(reader, record->excess),
        .advice = sentence(reader, record->advice),
    };
    struct oversize *oversize = MERGE(reader, oversizes, model, "%p %p %p", (void *)model.kernel,
                                      (void *)model.stack, (void *)model.excess);
    oversize->count += record->count;
}

static void read_suspect(struct reader *reader, const void *raw)
{
    const struct trace_suspect *record = raw;
    struct suspect model = {name(reader, record->kernel),
                            .stack = stacks_get(reader->stacks, record->stack)};
    struct suspect *suspect = MERGE(reader, suspects, model, "%p", (void *)model.kernel);
    suspect->groups = MAX(suspect->groups, record->groups);
}

static void read_misuse(struct reader *reader, const void *raw)
{
    const struct trace_misuse *record = raw;
    struct misuse model = {
        .kind = record->kind == MISUSE_DOUBLE_RELEASE ? MISUSE_DOUBLE_RELEASE
                                                      : MISUSE_USE_AFTER_RELEASE,
        .call = FIELD(reader, record->call.name),
        .stack = stacks_get(reader->stacks, record->stack),
        .site = site_at(reader, record->site),
    };
    struct misuse *misuse = MERGE(reader, misuses, model, "%s %p %p", model.call,
                                  (void *)model.stack, (void *)model.site);
    misuse->count += record->count;
}

static void read_unfollowed(struct reader *reader, const void *raw)
{
    const struct trace_unfollowed *record = raw;
    struct unfollowed model = {.call = FIELD(reader, record->call.name),
                               .stack = stacks_get(reader->stacks, record->stack)};
    struct unfollowed *calls =
        MERGE(reader, unfollowed, model, "%s %p", model.call, (void *)model.stack);
    calls->count += record->count;
}

static void read_build(struct reader *reader, const void *raw)
{
    const struct trace_build *record = raw;
    struct build model = {.call = FIELD(reader, record->call.name),
                          .stack = stacks_get(reader->stacks, record->stack),
                          .options = text(reader, record->options),
                          .source_hash = record->source_hash};
    struct build *build = MERGE(reader, builds, model, "%" PRIx64 " %p %p", model.source_hash,
                                (void *)model.options, (void *)model.stack);
    build->count = MAX(build->count, record->count);
    build->failures = MAX(build->failures, record->failures);
}

static void read_build_times(struct reader *reader, const void *raw)
{
    const struct trace_build_times *record = raw;
    struct program model = {.kernel = text(reader, record->kernel),
                            .stack = stacks_get(reader->stacks, record->stack),
                            .options = text(reader, record->options)};
    struct program *program = MERGE(reader, programs, model, "%" PRIx64 " %p %p", record->code_hash,
                                    (void *)model.options, (void *)model.stack);
    if (record->why_not_cached)
        program->why_not_cached = text(reader, record->why_not_cached);
    program->cache_would_serve |= record->cache_would_serve != 0;
    program->builds += record->builds;
    program->cached_builds += record->cached_builds;
    program->build_seconds += seconds_between(0, record->build_ns);
    program->fold_seconds += seconds_between(0, record->fold_ns);
    program->repair_seconds += seconds_between(0, record->repair_ns);
}

static void read_device(struct reader *reader, const void *raw)
{
    const struct trace_device *record = raw;
    struct device model = {name(reader, record->name),   name(reader, record->vendor),
                           name(reader, record->driver), record->is_cpu != 0,
                           record->memory_bytes,         record->max_work_group};
    (void)MERGE(reader, devices, model, "%s\n%s", model.name, model.driver);
}

static struct kernel *kernel_named(struct reader *reader, trace_ref ref)
{
    struct kernel model = {.name = name(reader, ref)};
    return MERGE(reader, kernels, model, "%s", model.name);
}

static void read_kernel(struct reader *reader, const void *raw)
{
    const struct trace_kernel *record = raw;
    struct kernel *kernel = kernel_named(reader, record->name);
    kernel->launches += record->launches;
    kernel->timed_launches += record->timed_launches;
    kernel->device_seconds += seconds_between(0, record->device_ns);
    reader->process->launches += record->launches;
}

static void read_repair(struct reader *reader, const void *raw)
{
    const struct trace_repair *record = raw;
    struct kernel *kernel = kernel_named(reader, record->kernel);
    struct repair model = {
        .kernel = kernel->name,
        .device = name(reader, record->device),
        .strategy = text(reader, record->strategy),
        .problem = name(reader, record->problem),
        .reason = text(reader, record->reason),
        .advice = text(reader, record->advice),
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

static void read_timeline(struct reader *reader, const void *raw)
{
    const struct trace_timeline *record = raw;
    struct trace_sample *samples =
        pool_keep(reader->report->pool, g_new(struct trace_sample, TRACE_MAX_SAMPLES), g_free);
    size_t count = 0;
    for (size_t i = 0; i < MIN(record->count, TRACE_MAX_SAMPLES); i++) {
        if (count == 0 || record->samples[i].time_ns > samples[count - 1].time_ns)
            samples[count++] = record->samples[i];
    }
    reader->process->samples = samples;
    reader->process->sample_count = count;
}

static void read_clocks(struct reader *reader, const void *raw)
{
    const struct trace_clocks *record = raw;
    reader->process->work_calls = record->calls;
    reader->process->work_jobs = record->jobs;
}

static void read_history(struct reader *reader, const void *raw)
{
    struct pool *pool = reader->report->pool;
    const struct trace_history *record = raw;
    struct site *site = site_at(reader, record->site);
    struct history *history = site ? history_read(pool, record, reader->process) : NULL;
    if (!history)
        return;
    history->site = site;
    site->histories = site->histories ? site->histories : pool_list(pool);
    g_ptr_array_add(site->histories, history);
}

static void read_counter(struct reader *reader, const void *raw)
{
    const struct trace_counter *record = raw;
    if (record->kind < COUNTER_KINDS) {
        reader->report->counters[record->kind].count += record->count;
        reader->report->counters[record->kind].amount += record->amount;
    }
}

static void read_call_log(struct reader *reader, const void *raw)
{
    const struct trace_call_log *record = raw;
    struct logged_call *calls =
        pool_keep(reader->report->pool, g_new(struct logged_call, TRACE_CALLS_PER_BLOCK), g_free);
    for (size_t i = 0; i < TRACE_CALLS_PER_BLOCK; i++) {
        const struct trace_call_entry *entry = &record->entries[i];
        if (!entry->name)
            continue;
        calls[i] = (struct logged_call){name(reader, entry->name),
                                        entry->subject ? name(reader, entry->subject) : NULL,
                                        entry->status,
                                        entry->thread,
                                        entry->start_ns,
                                        entry->duration_ns};
        g_ptr_array_add(reader->process->calls, &calls[i]);
    }
}

static int earliest_first(const void *a, const void *b)
{
    return -LARGER_FIRST((*(const struct logged_call *const *)a)->start_ns,
                         (*(const struct logged_call *const *)b)->start_ns);
}

static void read_checksum(struct reader *reader, const void *raw)
{
    const struct trace_checksum *record = raw;
    struct checksum *checksum = POOL_NEW(reader->report->pool, struct checksum);
    *checksum = (struct checksum){name(reader, record->call),
                                  text(reader, record->kernel),
                                  record->argument,
                                  stacks_get(reader->stacks, record->stack),
                                  record->bytes,
                                  record->checksum};
    g_ptr_array_add(reader->process->checksums, checksum);
}

static void free_code(void *code)
{
    g_string_free(code, TRUE);
}

static void read_code(struct reader *reader, const void *raw)
{
    const struct trace_code *record = raw;
    const char *piece = trace_string(reader->trace, record->text);
    struct unfolded model = {text(reader, record->kernel), text(reader, record->standard),
                             record->identity, .fingerprint = record->fingerprint};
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

static void read_limit(struct reader *reader, const void *raw)
{
    limit_warn(reader->report, raw);
}

static struct process *read_process(struct reader *reader)
{
    const struct trace *trace = reader->trace;
    const struct trace_header *header = &trace->header;
    struct process *process = POOL_NEW(reader->report->pool, struct process);
    *process = (struct process){
        .path = pool_string(reader->report->pool, trace->path),
        .program = name(reader, header->program),
        .command = name(reader, header->command),
        .host = name(reader, header->host),
        .pid = header->pid,
        .process_id = header->process_id,
        .state = trace->is_live ? PROCESS_RUNNING : PROCESS_STOPPED_SHORT,
        .started_unix_s = header->started_unix_s,
        .seconds = seconds_between(0, header->last_work_ns),
        .peak_bytes = counter(header->peak_bytes),
        .peak_seconds = seconds_between(0, header->peak_ns),
        .calls = pool_list(reader->report->pool),
        .checksums = pool_list(reader->report->pool),
    };
    if (header->flags & TRACE_EXITED)
        process->state = PROCESS_EXITED;
    return process;
}

void reader_add(struct reader *reader, const struct trace *trace)
{
    /* Sites come first, since others refer to them. */
    static const struct {
        enum trace_type type;
        void (*read)(struct reader *reader, const void *record);
    } readers[] = {
        {TRACE_SITE, read_site},
        {TRACE_UNFREED, read_unfreed},
        {TRACE_FAILURE, read_failure},
        {TRACE_MISUSE, read_misuse},
        {TRACE_BUILD, read_build},
        {TRACE_DEVICE, read_device},
        {TRACE_KERNEL, read_kernel},
        {TRACE_REPAIR, read_repair},
        {TRACE_TIMELINE, read_timeline},
        {TRACE_COUNTER, read_counter},
        {TRACE_CALL_LOG, read_call_log},
        {TRACE_CHECKSUM, read_checksum},
        {TRACE_CODE, read_code},
        {TRACE_UNFOLLOWED, read_unfollowed},
        {TRACE_LIMIT, read_limit},
        {TRACE_RETRY, read_retry},
        {TRACE_DIAGNOSIS, read_diagnosis},
        {TRACE_OVERSIZE, read_oversize},
        {TRACE_CLOCKS, read_clocks},
        {TRACE_HISTORY, read_history},
        {TRACE_SUSPECT, read_suspect},
        {TRACE_BUILD_TIMES, read_build_times},
        {TRACE_CONTAINMENT, read_containment},
        {TRACE_CONTAINED, read_contained},
    };
    struct report *report = reader->report;
    g_autoptr(GHashTable) sites = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) errors = g_hash_table_new(NULL, NULL);
    reader->errors = errors;
    reader->trace = trace;
    reader->sites = sites;
    reader->process = read_process(reader);
    g_ptr_array_add(report->processes, reader->process);
    stacks_begin_trace(reader->stacks, trace);
    course_read(report, reader->process, trace, reader->stacks);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        for (const void *record = NULL;
             (record = trace_following(trace, readers[i].type, record));) {
            readers[i].read(reader, record);
            progress_show(base_name(trace->path), ((const struct trace_record *)record)->ref,
                          trace->end);
        }
    }
    progress_end();
    g_ptr_array_sort(reader->process->calls, earliest_first);
    if (trace->is_damaged)
        report_warn(report, "%s is cut short or damaged. This report has what could be read.",
                    trace->path);
    if (trace->header.flags & TRACE_FULL)
        report_warn(report, "%s could not grow, so call sites that came later are missing.",
                    trace->path);
    if (trace->is_damaged || (trace->header.flags & (TRACE_FULL | TRACE_MISSED_CALLS)))
        report->partial_trace = reader->process->path;
    if (trace->header.flags & TRACE_MISSED_CALLS)
        report_warn(
            report,
            "%s lacks some calls, which a signal handler or a child made while the shim was "
            "busy. Objects that they released are shown as held.",
            trace->path);
    report->has_merged_sites |= (trace->header.flags & TRACE_MERGED) != 0;
}
