/* The report as Prometheus metrics, for node_exporter's textfile collector. */
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"

enum {
    /* Each site is a time series, and those cost the server dearly. */
    SITES_EXPORTED = 50
};

/* One metric. Samples with the same labels are added up, since Prometheus refuses repeats. */
struct family {
    struct pool *pool;
    GPtrArray *labels;
    GHashTable *values;
};

static struct family family_new(struct pool *pool)
{
    return (struct family){pool, pool_list(pool), pool_table(pool)};
}

#define ADD_SAMPLE(family, value, ...) \
    add_sample(family, (double)(value), (const char *const[]){__VA_ARGS__, NULL})

static void add_sample(struct family *family, double value, const char *const *pairs)
{
    g_autoptr(GString) labels = g_string_new(NULL);
    for (; *pairs; pairs += 2) {
        g_autoptr(GString) text =
            g_string_new(pool_keep(family->pool, terminal_defuse(pairs[1]), g_free));
        g_string_replace(text, "\\", "\\\\", 0);
        g_string_replace(text, "\"", "\\\"", 0);
        g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", pairs[0], text->str);
    }
    const char *key = pool_string(family->pool, labels->str);
    double *sum = g_hash_table_lookup(family->values, key);
    if (!sum) {
        sum = POOL_NEW(family->pool, double);
        g_hash_table_insert(family->values, (char *)key, sum);
        g_ptr_array_add(family->labels, (char *)key);
    }
    *sum += value;
}

static void print_family(FILE *file, const struct family *family, const char *name,
                         const char *help)
{
    fprintf(file, "# HELP gpushim_%s %s\n# TYPE gpushim_%s %s\n", name, help, name,
            g_str_has_suffix(name, "_total") ? "counter" : "gauge");
    FOR_EACH (const char, labels, family->labels)
        fprintf(file, "gpushim_%s{%s} %.17g\n", name, labels,
                *(double *)g_hash_table_lookup(family->values, labels));
}

static void print_processes(const struct report *report, FILE *file)
{
    struct family running = family_new(report->pool);
    struct family objects = family_new(report->pool);
    struct family bytes = family_new(report->pool);
    struct family peak = family_new(report->pool);
    FOR_EACH (struct process, process, report->processes) {
        ADD_SAMPLE(&running, process->state == PROCESS_RUNNING, "program", process->program);
        ADD_SAMPLE(&objects, process->objects, "program", process->program);
        ADD_SAMPLE(&bytes, process->bytes, "program", process->program);
        ADD_SAMPLE(&peak, process->peak_bytes, "program", process->program);
    }
    print_family(file, &running, "running", "Processes that are still running.");
    print_family(file, &objects, "held_objects", "GPU objects held.");
    print_family(file, &bytes, "held_bytes", "GPU memory held.");
    print_family(file, &peak, "peak_bytes", "The most GPU memory that was held.");
}

static void print_sites(const struct report *report, FILE *file)
{
    struct family objects = family_new(report->pool);
    struct family bytes = family_new(report->pool);
    for (guint i = 0; i < MIN(report->leaks->len, SITES_EXPORTED); i++) {
        const struct site *site = report->leaks->pdata[i];
        const char *place = format_place(report->pool, site->stack);
        ADD_SAMPLE(&objects, site->objects, "kind", trace_kind_id(site->kind), "place", place);
        ADD_SAMPLE(&bytes, site->bytes, "kind", trace_kind_id(site->kind), "place", place);
    }
    print_family(file, &objects, "site_objects", "Objects held by each of the worst sites.");
    print_family(file, &bytes, "site_bytes", "Memory held by each of the worst sites.");
}

void render_prometheus(const struct report *report, FILE *file)
{
    struct family launches = family_new(report->pool);
    struct family failures = family_new(report->pool);
    FOR_EACH (struct kernel, kernel, report->kernels) {
        ADD_SAMPLE(&launches, kernel->launches - MIN(kernel->launches, kernel->repaired), "kernel",
                   kernel->name, "outcome", "ran");
        ADD_SAMPLE(&launches, kernel->repaired, "kernel", kernel->name, "outcome", "repaired");
        ADD_SAMPLE(&launches, kernel->refused, "kernel", kernel->name, "outcome", "refused");
    }
    FOR_EACH (struct error, error, report->errors)
        ADD_SAMPLE(&failures, error->count, "call", error->call, "code",
                   pool_printf(report->pool, "%d", (int)error->code));
    print_processes(report, file);
    print_sites(report, file);
    print_family(file, &launches, "launches_total", "Kernel launches.");
    print_family(file, &failures, "failures_total", "Failed calls.");
}
