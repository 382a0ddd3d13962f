/* shimreport watch: reads a live trace again and again. */
#include "base/files.h"
#include "shimreport/analyse/compare.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/commands/times.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    ROWS_SHOWN = 15
};

/* The trace that a process has mapped, if `name` is a pid rather than a file. */
static char *trace_of_pid(const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%s/maps", name);
    SCOPED_TEXT(maps);
    if (name[strspn(name, "0123456789")] || g_file_test(name, G_FILE_TEST_EXISTS) ||
        !file_read(path, &maps, NULL))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(text_string(&maps), "\n", 0);
    for (char **line = lines; *line; line++) {
        const char *file = strchr(*line, '/');
        if (file && strstr(*line, " rw-s ") && g_str_has_suffix(file, ".trace"))
            return g_strdup(file);
    }
    return NULL;
}

static const char *format_change(struct pool *pool, const struct change *change)
{
    if (!change)
        return "";
    if (change->bytes == 0)
        return pool_printf(pool, "%+" PRId64, change->objects);
    return pool_printf(pool, "%+" PRId64 " (%c%s)", change->objects, change->bytes > 0 ? '+' : '-',
                       format_bytes(pool, (uint64_t)ABS(change->bytes)));
}

static const char *format_rate(struct pool *pool, const struct site *site)
{
    if (site->per_second > 0)
        return pool_printf(pool, "%+.1f", site->per_second);
    return site->growth == GROWTH_STEADY ? "growing" : "";
}

static void draw(const struct report *first, struct report *now)
{
    struct pool *pool = now->pool;
    struct terminal terminal = terminal_for(stdout);
    struct report *scratch = report_new();
    const GPtrArray *list = compare_reports(first, now, scratch);
    g_autoptr(GHashTable) changes = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct change, change, list)
        g_hash_table_insert(changes, (void *)change->site, change);
    fputs(isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 ? "\033[H\033[J" : "\n",
          stdout);
    FOR_EACH (struct process, process, now->processes)
        terminal_paragraph(
            &terminal, STYLE_BOLD, "",
            pool_printf(pool, "%s (pid %u%s): %s, %s held; %s, %s", process->program,
                        (unsigned)process->pid, process->state == PROCESS_RUNNING ? "" : ", ended",
                        format_count(pool, process->objects, "object", "objects"),
                        format_bytes(pool, process->bytes),
                        format_count(pool, process->launches, "launch", "launches"),
                        format_count(pool, process->failures, "failure", "failures")));
    GPtrArray *cells = pool_list(pool);
    ADD_ROW(cells, "held", "change", "a second", "call", "where");
    for (guint i = 0; i < MIN(now->leaks->len, ROWS_SHOWN); i++) {
        const struct site *site = now->leaks->pdata[i];
        ADD_ROW(cells, format_held(pool, site),
                format_change(pool, g_hash_table_lookup(changes, site)), format_rate(pool, site),
                site->call, format_place(pool, site->stack));
    }
    terminal_table(&terminal, "lrrll", cells);
    FOR_EACH (const char, warning, now->warnings)
        terminal_paragraph(&terminal, STYLE_YELLOW, "Warning: ", warning);
    fflush(stdout);
    report_free(scratch);
}

static bool is_running(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (process->state == PROCESS_RUNNING)
            return true;
    }
    return false;
}

static int watch(const struct reporting *reporting, char **paths, double seconds, int rounds)
{
    struct report *first = reporting_read(reporting, paths);
    if (!first)
        return STATUS_TROUBLE;
    /* "The newest trace" must go on meaning the same one. */
    char *chosen[] = {(char *)((const struct process *)first->processes->pdata[0])->path, NULL};
    int status = STATUS_FINE;
    for (bool goes_on = true; goes_on;) {
        struct report *now = reporting_read(reporting, *paths ? paths : chosen);
        if (!now || (reporting->prometheus && !reporting_write_metrics(reporting, now)))
            status = STATUS_TROUBLE;
        else if (!reporting->prometheus)
            draw(first, now);
        goes_on = status == STATUS_FINE && is_running(now) && (rounds <= 0 || --rounds > 0);
        g_clear_pointer(&now, report_free);
        if (goes_on)
            g_usleep((gulong)(seconds * G_USEC_PER_SEC));
    }
    report_free(first);
    return status;
}

int command_watch(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    g_autofree char *interval = NULL;
    double seconds = 2;
    int rounds = 0;
    const GOptionEntry entries[] = {
        {"interval", 'n', 0, G_OPTION_ARG_FILENAME, &interval,
         "Time between readings (default: 2s)", "TIME"},
        {"count", 'c', 0, G_OPTION_ARG_INT, &rounds, "Stop after this many", "N"},
        {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &reporting.prometheus,
         "Keep this file of metrics current instead", "FILE"},
        {0},
    };
    GOptionContext *context = g_option_context_new("[TRACE...|PID]");
    g_option_context_set_summary(
        context, "Shows what a running process holds and what is growing, until it ends.");
    g_option_context_add_main_entries(context, entries, NULL);
    reporting_add_window_options(&reporting, context);
    reporting_add_reading_options(&reporting, context);
    if (!parse_options(context, &count, &arguments) || !reporting_prepare(&reporting) ||
        (interval && !parse_time("--interval", interval, &seconds)))
        return STATUS_TROUBLE;
    if (!(seconds >= 0.01 && seconds <= 3600)) {
        print_error("--interval must be from 0.01 to 3600 seconds");
        return STATUS_TROUBLE;
    }
    g_autofree char *mapped = count == 2 ? trace_of_pid(arguments[1]) : NULL;
    return watch(&reporting, mapped ? (char *[]){mapped, NULL} : arguments + 1, seconds, rounds);
}
