/*
 * The report as Prometheus metrics, for node_exporter's textfile collector. The collector joins all
 * the files of its folder and drops a series that repeats, so every series names its process.
 */
#include "base/base.h"
#include "base/hash.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

#include <inttypes.h>

enum {
    /* Each site is a time series, and those cost the server dearly. */
    SITES_EXPORTED = 50
};

/* X(constant, name, help) */
#define METRICS(X)                                                                  \
    X(RUNNING, "running", "Processes that are still running.")                      \
    X(HELD_OBJECTS, "held_objects", "GPU objects held.")                            \
    X(HELD_BYTES, "held_bytes", "GPU memory held.")                                 \
    X(PEAK_BYTES, "peak_bytes", "The most GPU memory that was held.")               \
    X(CONTAINED_OBJECTS, "contained_objects", "Held objects that are contained.")   \
    X(CONTAINED_BYTES, "contained_bytes", "Held memory that is contained on disk.") \
    X(KERNEL_BYTES, "kernel_bytes", "GPU memory, as Linux counts it.")              \
    X(GROWING_SITES, "growing_sites", "Sites that keep growing.")                   \
    X(SITE_OBJECTS, "site_objects", "Objects held by each of the worst sites.")     \
    X(SITE_BYTES, "site_bytes", "Memory held by each of the worst sites.")          \
    X(LAUNCHES, "launches_total", "Kernel launches.")                               \
    X(FAILURES, "failures_total", "Failed calls.")

enum metric {
#define X(constant, ...) constant,
    METRICS(X)
#undef X
    METRIC_COUNT
};

/* Samples with the same labels are added up, since Prometheus refuses repeats. */
struct metrics {
    struct pool *pool;
    const char *process_labels; /* of the process that is being added */
    GPtrArray *labels[METRIC_COUNT];
    GHashTable *values[METRIC_COUNT];
};

#define LABELS(metrics, ...) labels_of((metrics)->pool, (const char *const[]){__VA_ARGS__, NULL})

/* Each pair is written with a comma before it. */
static const char *labels_of(struct pool *pool, const char *const *pairs)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    for (; *pairs; pairs += 2) {
        g_autofree char *visible = terminal_defuse(pairs[1]);
        g_autoptr(GString) text = g_string_new(visible);
        g_string_replace(text, "\\", "\\\\", 0);
        g_string_replace(text, "\"", "\\\"", 0);
        g_string_append_printf(labels, ",%s=\"%s\"", pairs[0], text->str);
    }
    return pool_string(pool, labels->str);
}

static void add(struct metrics *metrics, enum metric metric, const char *labels, uint64_t value)
{
    const char *key = pool_printf(metrics->pool, "%s%s", metrics->process_labels + 1, labels);
    double *sum = g_hash_table_lookup(metrics->values[metric], key);
    if (!sum) {
        sum = POOL_NEW(metrics->pool, double);
        g_hash_table_insert(metrics->values[metric], (char *)key, sum);
        g_ptr_array_add(metrics->labels[metric], (char *)key);
    }
    *sum += (double)value;
}

/* A name and a pid are not enough: containers repeat both, and so does an exec. */
static const char *identity_of(struct pool *pool, const struct process *process)
{
    g_autofree char *path = g_canonicalize_filename(process->path, NULL);
    uint64_t hash = hash_mix(process->process_id, process->started_unix_s);
    hash = hash_bytes(hash_bytes(hash, path, strlen(path)), process->host, strlen(process->host));
    return pool_printf(pool, "%016" PRIx64, hash);
}

static void add_sites(struct metrics *metrics, const struct report *report)
{
    size_t exported = 0;
    FOR_EACH (const struct site, site, report->leaks) {
        add(metrics, GROWING_SITES, "", site->growth == GROWTH_STEADY);
        if (site->was_freed_late || exported++ >= SITES_EXPORTED)
            continue;
        const char *labels = LABELS(metrics, "kind", trace_kind_id(site->kind), "place",
                                    format_place(metrics->pool, site->stack));
        add(metrics, SITE_OBJECTS, labels, site->objects);
        add(metrics, SITE_BYTES, labels, site->bytes);
    }
}

static void add_calls(struct metrics *metrics, const struct report *report)
{
    FOR_EACH (const struct kernel, kernel, report->kernels) {
        add(metrics, LAUNCHES, LABELS(metrics, "kernel", kernel->name, "outcome", "ran"),
            kernel->launches - MIN(kernel->launches, kernel->repaired));
        add(metrics, LAUNCHES, LABELS(metrics, "kernel", kernel->name, "outcome", "repaired"),
            kernel->repaired);
        add(metrics, LAUNCHES, LABELS(metrics, "kernel", kernel->name, "outcome", "refused"),
            kernel->refused);
    }
    FOR_EACH (const struct error, error, report->errors) {
        const char *code = pool_printf(metrics->pool, "%d", (int)error->code);
        add(metrics, FAILURES, LABELS(metrics, "call", error->call, "code", code), error->count);
    }
}

/* `report` is of one process. */
static void add_process(struct metrics *metrics, const struct report *report)
{
    const struct process *process = report->processes->pdata[0];
    metrics->process_labels = LABELS(metrics, "program", process->program, "pid",
                                     pool_printf(metrics->pool, "%" PRIu32, process->pid), "trace",
                                     identity_of(metrics->pool, process));
    add(metrics, RUNNING, "", process->state == PROCESS_RUNNING);
    add(metrics, HELD_OBJECTS, "", process->objects);
    add(metrics, HELD_BYTES, "", process->bytes);
    add(metrics, PEAK_BYTES, "", process->peak_bytes);
    if (report->containment) {
        add(metrics, CONTAINED_OBJECTS, "", process->contained_objects);
        add(metrics, CONTAINED_BYTES, "", process->contained_bytes);
    }
    if (process->kernel.source)
        add(metrics, KERNEL_BYTES, "", process->kernel.bytes);
    add(metrics, GROWING_SITES, "", 0);
    add_sites(metrics, report);
    add_calls(metrics, report);
}

static void print_metric(const struct metrics *metrics, enum metric metric, FILE *file)
{
#define X(constant, name, help) {name, help},
    static const char *const texts[][2] = {METRICS(X)};
#undef X
    const char *name = texts[metric][0];
    fprintf(file, "# HELP gpushim_%s %s\n# TYPE gpushim_%s %s\n", name, texts[metric][1], name,
            g_str_has_suffix(name, "_total") ? "counter" : "gauge");
    FOR_EACH (const char, labels, metrics->labels[metric])
        fprintf(file, "gpushim_%s{%s} %.17g\n", name, labels,
                *(double *)g_hash_table_lookup(metrics->values[metric], labels));
}

void render_prometheus(const struct report *report, FILE *file)
{
    struct metrics metrics = {.pool = report->pool};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        metrics.labels[metric] = pool_list(report->pool);
        metrics.values[metric] = pool_table(report->pool);
    }
    for (guint i = 0; i < (report->parts ? report->parts->len : 1); i++)
        add_process(&metrics, report->parts ? report->parts->pdata[i] : report);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        print_metric(&metrics, metric, file);
}
