#include "shimreport/commands/reporting.h"

#include "base/files.h"
#include "shimreport/analyse/analyse.h"
#include "shimreport/analyse/suppress.h"
#include "shimreport/commands/gate.h"
#include "shimreport/commands/no_work.h"
#include "shimreport/commands/times.h"
#include "shimreport/read/kernel_memory.h"
#include "shimreport/read/reader.h"
#include "shimreport/render/terminal.h"
#include "shimreport/render/views.h"
#include "shimreport/replay/verdicts.h"
#include "shimreport/verdict.h"

#include <unistd.h>

void reporting_add_reading_options(struct reporting *reporting, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"suppress", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reporting->suppression_files,
         "Accept what this file lists", "FILE"},
        {"no-built-in", 0, 0, G_OPTION_ARG_NONE, &reporting->skips_built_in,
         "Leave out the built-in suppressions", NULL},
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &reporting->sysroot,
         "Where a board's files are copied to", "FOLDER"},
        {"kernel-files", 0, 0, G_OPTION_ARG_FILENAME, &reporting->kernel_files,
         "Where proc and sys are (default: /)", "FOLDER"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void reporting_add_window_options(struct reporting *reporting, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"since", 0, 0, G_OPTION_ARG_FILENAME, &reporting->since,
         "Judge leaks from this time on, as in 30s", "TIME"},
        {"last", 0, 0, G_OPTION_ARG_FILENAME, &reporting->last,
         "Judge leaks over this much of the latest work", "TIME"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
}

void reporting_add_options(struct reporting *reporting, GOptionContext *context)
{
    const GOptionEntry entries[] = {
        {"all", 'a', 0, G_OPTION_ARG_NONE, &reporting->in_full, "Show every entry and every frame",
         NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &reporting->as_json, "Print JSON instead of the summary",
         NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &reporting->output,
         "Write that to a file instead", "FILE"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &reporting->html, "Also write a page for a browser",
         "FILE"},
        {"prometheus", 0, 0, G_OPTION_ARG_FILENAME, &reporting->prometheus,
         "Also write metrics; - for only those", "FILE"},
        {"fail-on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reporting->fail_on,
         "Exit with 1 if there are any", "leaks,errors,unseen"},
        {"until", 0, 0, G_OPTION_ARG_FILENAME, &reporting->until, "Judge leaks up to this time",
         "TIME"},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    reporting_add_window_options(reporting, context);
    reporting_add_reading_options(reporting, context);
}

static bool parse_window(struct reporting *reporting)
{
    struct window *window = &reporting->window;
    if ((reporting->since && !parse_time("--since", reporting->since, &window->since)) ||
        (reporting->until && !parse_time("--until", reporting->until, &window->until)) ||
        (reporting->last && !parse_time("--last", reporting->last, &window->last)))
        return false;
    if (reporting->last && (reporting->since || reporting->until))
        print_error("--last cannot be used with --since or --until");
    else if (reporting->last && window->last == 0)
        print_error("--last must be more than 0");
    else if (reporting->until && window->until <= window->since)
        print_error("--until must be later than %s", reporting->since ? "--since" : "0");
    else
        return true;
    return false;
}

bool reporting_prepare(struct reporting *reporting)
{
    for (char **list = reporting->fail_on; list && *list; list++) {
        if (!gate_parse(*list, &reporting->gate))
            return false;
    }
    if (!parse_window(reporting))
        return false;
    if (reporting->sysroot && !g_file_test(reporting->sysroot, G_FILE_TEST_IS_DIR)) {
        print_error("--sysroot %s: not a folder", reporting->sysroot);
        return false;
    }
    if (reporting->kernel_files && !g_file_test(reporting->kernel_files, G_FILE_TEST_IS_DIR)) {
        print_error("--kernel-files %s: not a folder", reporting->kernel_files);
        return false;
    }
    if (reporting->sysroot) {
        g_autofree char *given = reporting->sysroot;
        reporting->sysroot = g_canonicalize_filename(given, NULL);
    }
    SCOPED_TEXT(problems);
    for (char **file = reporting->suppression_files; file && *file; file++)
        sections_read(&reporting->suppressions, &suppression_grammar, *file, &problems);
    if (!reporting->skips_built_in)
        suppressions_add_built_in(&reporting->suppressions);
    print_error_lines(text_string(&problems));
    return problems.length == 0;
}

void reporting_clear(struct reporting *reporting)
{
    g_free(reporting->output);
    g_free(reporting->html);
    g_free(reporting->prometheus);
    g_free(reporting->sysroot);
    g_free(reporting->kernel_files);
    g_free(reporting->since);
    g_free(reporting->until);
    g_free(reporting->last);
    g_strfreev(reporting->fail_on);
    g_strfreev(reporting->suppression_files);
    arena_free(&reporting->suppressions.arena);
}

static int newest_first(const void *first, const void *second)
{
    struct stat a = {0};
    struct stat b = {0};
    stat(*(char *const *)first, &a);
    stat(*(char *const *)second, &b);
    return a.st_mtime != b.st_mtime ? LARGER_FIRST(a.st_mtime, b.st_mtime)
                                    : LARGER_FIRST(a.st_mtim.tv_nsec, b.st_mtim.tv_nsec);
}

static bool add_folder(GPtrArray *files, const char *folder)
{
    glob_t found;
    if (!file_find(folder, "*.trace", &found))
        return false;
    for (size_t i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(files, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    return true;
}

static bool list_files(char *const *paths, GPtrArray *files)
{
    if (!*paths && !add_folder(files, ".")) {
        print_error(
            "no trace in this folder. Name one, or make one with: shimreport run -- COMMAND");
        no_work_explain_no_trace();
        return false;
    }
    if (!*paths) {
        g_ptr_array_sort(files, newest_first);
        g_ptr_array_set_size(files, 1);
    }
    for (; *paths; paths++) {
        if (!g_file_test(*paths, G_FILE_TEST_IS_DIR)) {
            g_ptr_array_add(files, g_strdup(*paths));
        } else if (!add_folder(files, *paths)) {
            print_error("%s: no trace in this folder", *paths);
            no_work_explain_no_trace();
            return false;
        }
    }
    return true;
}

struct report *reporting_read(const struct reporting *reporting, char *const *paths)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!list_files(paths, files))
        return NULL;
    struct report *report = report_new();
    report->window = reporting->window;
    struct reader *reader = reader_new(report, reporting->sysroot);
    FOR_EACH (char, path, files) {
        struct trace trace;
        const char *problem = trace_open(report->pool, path, &trace);
        if (problem) {
            print_error("%s: %s%s", path, problem,
                        g_file_test(path, G_FILE_TEST_EXISTS)
                            ? ""
                            : ". A program that finds no GPU library leaves no trace; shimreport "
                              "doctor looks for one");
            report_free(report);
            return NULL;
        }
        reader_add(reader, &trace);
    }
    FOR_EACH (struct process, process, report->processes) {
        if (process->state == PROCESS_RUNNING)
            kernel_memory_read(report->pool, reporting->kernel_files, process);
    }
    verdicts_load(report);
    analyse(report, &reporting->suppressions);
    return report;
}

static bool is_stdout(const char *path)
{
    return !path || strcmp(path, "-") == 0;
}

static bool holds_a_trace(const char *path)
{
    char magic[sizeof TRACE_MAGIC - 1];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    bool holds = file && fread(magic, sizeof magic, 1, file) == 1 &&
                 memcmp(magic, TRACE_MAGIC, sizeof magic) == 0;
    if (file)
        fclose(file);
    return holds;
}

bool reporting_write(const struct report *report, const char *path,
                     void (*render)(const struct report *, FILE *))
{
    /* As in "--html x.trace", where the name of the page was left out. */
    if (!is_stdout(path) && holds_a_trace(path)) {
        print_error("%s is a trace, and was not overwritten. Name a file for the output.", path);
        return false;
    }
    struct stat status;
    bool is_replaced = !is_stdout(path) && (lstat(path, &status) != 0 || S_ISREG(status.st_mode));
    g_autofree char *draft =
        is_replaced ? g_strdup_printf("%s.%d.part", path, (int)getpid()) : NULL;
    FILE *file =
        is_stdout(path) ? stdout : fopen(is_replaced ? draft : path, is_replaced ? "wxe" : "we");
    if (file)
        render(report, file);
    bool is_written =
        file && fflush(file) == 0 && !ferror(file) && (!is_replaced || rename(draft, path) == 0);
    if (!is_written)
        print_error("cannot write %s: %s", is_stdout(path) ? "the report" : path,
                    g_strerror(errno));
    if (file && file != stdout)
        fclose(file);
    if (file && is_replaced && !is_written)
        unlink(draft);
    return is_written;
}

static void free_report(void *report)
{
    report_free(report);
}

bool reporting_write_metrics(const struct reporting *reporting, const struct report *report)
{
    if (report->processes->len == 1)
        return reporting_write(report, reporting->prometheus, render_prometheus);
    /* A report adds up the sites, kernels and failures of its processes. */
    struct report whole = *report;
    whole.parts = pool_list(report->pool);
    FOR_EACH (const struct process, process, report->processes) {
        struct report *part = reporting_read(reporting, (char *[]){(char *)process->path, NULL});
        if (!part)
            return false;
        g_ptr_array_add(whole.parts, pool_keep(report->pool, part, free_report));
    }
    return reporting_write(&whole, reporting->prometheus, render_prometheus);
}

static void as_summary(const struct report *report, FILE *file)
{
    render_summary(report, file, false);
}

static void as_full_summary(const struct report *report, FILE *file)
{
    render_summary(report, file, true);
}

static bool show(const struct reporting *reporting, const struct report *report)
{
    if ((reporting->html && !reporting_write(report, reporting->html, render_html)) ||
        (reporting->prometheus && !reporting_write_metrics(reporting, report)))
        return false;
    bool is_stdout_taken = (reporting->html && is_stdout(reporting->html)) ||
                           (reporting->prometheus && is_stdout(reporting->prometheus));
    if (is_stdout_taken && is_stdout(reporting->output))
        return true;
    if (reporting->as_json)
        return reporting_write(report, reporting->output, render_json);
    /* With no trace there is nothing to add to what has gone to stderr. */
    if (!reporting->output && report_work(report) == WORK_NO_CALL)
        return true;
    return reporting_write(report, reporting->output,
                           reporting->in_full ? as_full_summary : as_summary);
}

enum exit_status reporting_run(const struct reporting *reporting, char *const *paths)
{
    struct report *report = reporting_read(reporting, paths);
    return report ? reporting_conclude(reporting, report) : STATUS_TROUBLE;
}

enum exit_status reporting_conclude(const struct reporting *reporting, struct report *report)
{
    no_work_ask_doctor(report);
    if (report_work(report) == WORK_NO_CALL)
        render_findings(report, stderr, "");
    enum exit_status status =
        show(reporting, report) ? gate_judge(reporting->gate, report) : STATUS_TROUBLE;
    report_free(report);
    return status;
}
