/* shimreport fold: folds, on a workstation, the kernels that a board without the tool could not. */
#include "formats/fold.h"
#include "base/spawn.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/render/terminal.h"

#include <inttypes.h>

enum {
    SECONDS_EACH = 120
};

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

static bool save(const char *folder, const char *name, const char *contents)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_mkdir_with_parents(folder, 0777);
    if (!g_file_set_contents(path, contents, -1, &error))
        print_error("%s", error->message);
    return !error;
}

/* Each gets a rule file of its own, so that folding another trace into the folder only adds to it.
 */
static bool fold_one(const char *tool, const struct unfolded *kernel, const char *folder)
{
    if (!g_regex_match_simple("^[A-Za-z_]\\w{0,199}\\z", kernel->name, 0, 0) ||
        fold_identity(kernel->name, kernel->code->str) != kernel->identity) {
        print_error("%s: its source in the trace is not whole", kernel->name);
        return false;
    }
    SCOPED_TEXT(answer);
    spawn_and_wait((const char *[]){tool, kernel->name, kernel->standard, NULL}, kernel->code->str,
                   SECONDS_EACH, &answer);
    const char *folded = text_string(&answer);
    if (!g_str_has_suffix(folded, FOLD_ENDING)) {
        print_error("%s: %.*s", kernel->name,
                    (int)strcspn(*folded ? folded : FOLD_TOOL " failed", "\n"),
                    *folded ? folded : FOLD_TOOL " failed");
        return starts_with(folded, FOLD_DECLINED);
    }
    g_autofree char *file = g_strdup_printf("%s-%016" PRIx64 ".cl", kernel->name, kernel->identity);
    g_autofree char *rule_file =
        g_strdup_printf("%s-%016" PRIx64 ".rules", kernel->name, kernel->identity);
    g_autofree char *contents =
        g_strdup_printf(FOLD_HEADING "%s", (unsigned long long)kernel->identity, folded);
    g_autofree char *rule =
        g_strdup_printf("[folded %s]\nkernel = %s\nsource = %016" PRIx64 "\nfolded = %s\n",
                        kernel->name, kernel->name, kernel->fingerprint, file);
    if (!save(folder, file, contents) || !save(folder, rule_file, rule))
        return false;
    printf("folded %s\n", kernel->name);
    return true;
}

static int fold_all(const struct report *report, const char *folder)
{
    g_autofree char *tool = find_tool();
    if (report->unfolded->len == 0) {
        puts("No kernel in the trace is waiting to be folded.");
        return STATUS_FINE;
    }
    if (!tool) {
        print_error(FOLD_TOOL
                    " is not installed beside this shimreport. It is built where libclang-dev is.");
        return STATUS_TROUBLE;
    }
    bool is_done = true;
    FOR_EACH (struct unfolded, kernel, report->unfolded)
        is_done &= fold_one(tool, kernel, folder);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        terminal_paragraph(
            &(struct terminal){stdout, .width = 80}, STYLE_PLAIN, "",
            pool_printf(report->pool,
                        "Copy the files in %s to /etc/gpushim on the board, or name the folder in "
                        "GPUSHIM_RULES. "
                        "If the program then gets further and meets more kernels, fold again.",
                        folder));
    return is_done ? STATUS_FINE : STATUS_TROUBLE;
}

int command_fold(int count, char **arguments)
{
    SCOPED_REPORTING(reporting);
    const GOptionEntry entries[] = {{"output", 'o', 0, G_OPTION_ARG_FILENAME, &reporting.output,
                                     "Where to write (default: folded)", "FOLDER"},
                                    {0}};
    GOptionContext *context = g_option_context_new("[TRACE...]");
    g_option_context_set_summary(
        context, "Folds the kernels that were refused on a board that lacks " FOLD_TOOL
                 ", into a\nfolder of kernels and rules to copy there.");
    g_option_context_add_main_entries(context, entries, NULL);
    struct report *report = parse_options(context, &count, &arguments)
                                ? reporting_read(&reporting, arguments + 1)
                                : NULL;
    if (!report)
        return STATUS_TROUBLE;
    int status = fold_all(report, reporting.output ? reporting.output : "folded");
    report_free(report);
    return status;
}
