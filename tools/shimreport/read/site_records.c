/* What each call site holds, and what the program did wrong with its objects. */
#include "shimreport/read/records.h"

#include "base/base.h"
#include "shimreport/read/history.h"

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

void read_site(struct reader *reader, const void *raw)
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
    if (made_at && (!site_origin(site) || record->references > 0))
        site->maker = made_at;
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

void read_unfreed(struct reader *reader, const void *raw)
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

void read_containment(struct reader *reader, const void *raw)
{
    const struct trace_containment *record = raw;
    reader->report->containment |= record->kinds & (CONTAIN_EVENTS | CONTAIN_BUFFERS);
    if (record->obstacle)
        reader->report->containment_obstacle = reader_name(reader, record->obstacle);
}

void read_contained(struct reader *reader, const void *raw)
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
    uint64_t *disk_bytes = &reader->process->disk_bytes;
    if (counter(record->disk_bytes) > 0 && (*disk_bytes == 0 || record->disk_bytes < *disk_bytes))
        *disk_bytes = record->disk_bytes;
}

void read_history(struct reader *reader, const void *raw)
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

void read_misuse(struct reader *reader, const void *raw)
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
