#include "shimreport/read/reader.h"

#include "base/base.h"
#include "shimreport/progress.h"
#include "shimreport/read/course.h"
#include "shimreport/read/limits.h"
#include "shimreport/read/records.h"

struct reader *reader_new(struct report *report, const char *sysroot)
{
    struct reader *reader = POOL_NEW(report->pool, struct reader);
    reader->report = report;
    reader->stacks = stacks_new(report, sysroot);
    reader->entries = pool_table(report->pool);
    return reader;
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
        calls[i] = (struct logged_call){reader_name(reader, entry->name),
                                        entry->subject ? reader_name(reader, entry->subject) : NULL,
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
    *checksum = (struct checksum){reader_name(reader, record->call),
                                  reader_text(reader, record->kernel),
                                  record->argument,
                                  stacks_get(reader->stacks, record->stack),
                                  record->bytes,
                                  record->checksum};
    g_ptr_array_add(reader->process->checksums, checksum);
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
        .program = reader_name(reader, header->program),
        .command = reader_name(reader, header->command),
        .host = reader_name(reader, header->host),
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

static void warn_of_gaps(struct reader *reader)
{
    struct report *report = reader->report;
    const struct trace *trace = reader->trace;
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
}

void reader_add(struct reader *reader, const struct trace *trace)
{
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
    warn_of_gaps(reader);
    report->has_merged_sites |= (trace->header.flags & TRACE_MERGED) != 0;
}
