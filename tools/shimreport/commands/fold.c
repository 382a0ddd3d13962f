/* shimreport fold: folds kernels on a workstation, for a board that lacks the tool. */
#include "formats/fold.h"
#include "shimreport/commands/fold_job.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/render/terminal.h"

static char *find_tool(void)
{
    static const char *const places[] = {FOLD_TOOL, "../libexec/" FOLD_TOOL};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return NULL;
}

#define SOURCE_ENDINGS ".cl, .clc, .ocl or .opencl"

static bool is_source_file(const char *path)
{
    return g_regex_match_simple("\\.(cl|clc|ocl|opencl)\\z", path, G_REGEX_CASELESS | G_REGEX_RAW,
                                0) &&
           !g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool is_whole(const struct unfolded *source)
{
    return fold_identity(source->name ? source->name : "", source->code->str) == source->identity;
}

/* Returns whether the trace has whole programs. They take in the kernels that were refused. */
static bool fold_trace(struct fold_job *job, const struct report *report)
{
    g_autoptr(GHashTable) programs = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned cut_programs = 0;
    FOR_EACH (struct unfolded, program, report->unfolded) {
        cut_programs += !program->name && !is_whole(program);
        if (!program->name && is_whole(program) && g_hash_table_add(programs, program->code->str))
            fold_program(job, program->code->str, program->standard, NULL);
    }
    FOR_EACH (struct unfolded, kernel, report->unfolded) {
        if (kernel->name && !is_whole(kernel)) {
            print_error("%s: its source in the trace is not whole", kernel->name);
            job->has_failed = true;
        } else if (kernel->name && !g_hash_table_contains(programs, kernel->code->str)) {
            fold_refused_kernel(job, kernel);
        }
    }
    if (cut_programs > 0) {
        print_error("the trace had no room for %u of the programs. Name their .cl files instead",
                    cut_programs);
        job->has_failed = true;
    }
    return g_hash_table_size(programs) > 0;
}

/* What a trace may lack, since a program can end at its first refusal. */
static const char *caveat(const struct report *report, bool has_programs)
{
    if (!has_programs)
        return " The program may then get further and meet more kernels. To fold those too, make "
               "the trace with GPUSHIM_KEEP_SOURCES=on.";
    if (!report)
        return "";
    FOR_EACH (struct unfolded, kernel, report->unfolded) {
        if (kernel->name)
            return " If the program stopped at its refused launch, what it builds later is "
                   "missing. Then make the trace on a device where it runs to its end.";
    }
    return "";
}

static void conclude(const struct fold_job *job, const struct report *report, bool has_programs)
{
    g_autofree char *advice = g_strdup_printf(
        "Copy the files in %s to /etc/gpushim on the board, or name the folder in GPUSHIM_RULES.%s",
        job->folder, caveat(report, has_programs));
    if (job->written > 0)
        terminal_paragraph(&(struct terminal){stdout, .width = 80}, STYLE_PLAIN, "", advice);
    else if (job->found == 0 && !job->has_failed)
        puts(has_programs ? "With these options, no kernel in these sources needs folding."
                          : "No kernel in the trace is waiting to be folded.");
}

/* `report` is NULL if there are only files. */
static int fold_all(const struct report *report, const GPtrArray *files, const char *options,
                    const char *folder)
{
    g_autofree char *tool = find_tool();
    if (!tool && (files->len > 0 || report->unfolded->len > 0)) {
        print_error(FOLD_TOOL
                    " is not installed beside this shimreport. It is built where libclang-dev is.");
        return STATUS_TROUBLE;
    }
    g_autoptr(GHashTable) done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct fold_job job = {tool, folder, .done = done};
    bool has_programs = report && fold_trace(&job, report);
    FOR_EACH (const char, path, files)
        fold_file(&job, path, options);
    conclude(&job, report, has_programs || files->len > 0);
    return job.has_failed ? STATUS_TROUBLE : STATUS_FINE;
}

int command_fold(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    g_auto(GStrv) option_lists = NULL;
    const GOptionEntry entries[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &reporting.output,
                                     "Where to write (default: folded)", "FOLDER"},
                                    {"options", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &option_lists,
                                     "What the .cl files are built with", "'-D N=4 ...'"},
                                    {0}};
    GOptionContext *context = g_option_context_new("[TRACE...] [FILE.cl...]");
    g_option_context_set_summary(
        context,
        "Folds kernels for a board that lacks " FOLD_TOOL ", into a folder of kernels and\n"
        "rules to copy there. A trace has the kernels that were refused, or with\n"
        "GPUSHIM_KEEP_SOURCES=on those of every program that was built.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!parse_options(context, &count, &arguments))
        return STATUS_TROUBLE;
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) traces = g_ptr_array_new();
    for (char **path = arguments + 1; *path; path++)
        g_ptr_array_add(is_source_file(*path) ? files : traces, *path);
    if (option_lists && files->len == 0) {
        print_error("--options is for files that end in " SOURCE_ENDINGS
                    ". A trace has its programs' own options");
        return STATUS_TROUBLE;
    }
    if (reporting.output && !*reporting.output) {
        print_error("--output needs the name of a folder");
        return STATUS_TROUBLE;
    }
    bool reads_traces = traces->len > 0 || files->len == 0;
    g_ptr_array_add(traces, NULL);
    struct report *report =
        reads_traces ? reporting_read(&reporting, (char **)traces->pdata) : NULL;
    if (reads_traces && !report) {
        if (traces->pdata[0] && !g_str_has_suffix(traces->pdata[0], ".trace"))
            print_error("to fold source code, name each file. It must end in " SOURCE_ENDINGS);
        return STATUS_TROUBLE;
    }
    g_autofree char *options = option_lists ? g_strjoinv(" ", option_lists) : g_strdup("");
    int status = fold_all(report, files, options, reporting.output ? reporting.output : "folded");
    if (report)
        report_free(report);
    return status;
}
