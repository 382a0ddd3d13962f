/* shimreport doctor: what GPUs this machine has, and what is wrong with them. */
#include "shimreport/doctor/doctor.h"
#include "shimreport/commands/commands.h"
#include "shimreport/render/terminal.h"

static void print_lines(const struct terminal *terminal, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line && line[1]; line++)
        terminal_line(terminal, STYLE_PLAIN, "", *line);
}

static void print_checkup(const struct checkup *checkup)
{
    struct terminal terminal = terminal_for(stdout);
    size_t number = 0;
    FOR_EACH (struct problem, problem, checkup->problems) {
        terminal_paragraph(
            &terminal, STYLE_PLAIN, pool_printf(checkup->pool, "%zu. ", ++number),
            pool_printf(checkup->pool, "%s%s", problem->text, problem->command ? " Run:" : ""));
        if (problem->command) /* on one line, so that it can be copied */
            terminal_line(&terminal, STYLE_BOLD, "       ", problem->command);
    }
    if (number == 0)
        terminal_line(&terminal, STYLE_BOLD, "", "No problem was found.");
    if (checkup->rules->len > 0) {
        putchar('\n');
        terminal_line(&terminal, STYLE_BOLD, "",
                      "Rules for this machine (--rules prints only these):");
        print_lines(&terminal, checkup->rules->str);
    }
    putchar('\n');
    terminal_line(&terminal, STYLE_BOLD, "", "For a bug report:");
    puts("```");
    FOR_EACH (const char, fact, checkup->facts)
        terminal_line(&terminal, STYLE_PLAIN, "", fact);
    puts("```");
}

/* The first word becomes a path. NULL, after a message, if it is not a command. */
static char **parse_launcher(const char *command)
{
    g_auto(GStrv) words = NULL;
    char *program =
        g_shell_parse_argv(command, NULL, &words, NULL) ? g_find_program_in_path(words[0]) : NULL;
    if (!program) {
        print_error("--launcher: \"%s\" is not a command that can be run", command);
        return NULL;
    }
    g_free(words[0]);
    words[0] = program;
    return g_steal_pointer(&words);
}

static bool are_folders(char **paths)
{
    for (char **path = paths; path && *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR)) {
            print_error("--libraries: %s is not a folder", *path);
            return false;
        }
    }
    return true;
}

int command_doctor(int count, char **arguments)
{
    g_autofree char *folder = NULL;
    g_autofree char *launcher = NULL;
    g_auto(GStrv) libraries = NULL;
    gboolean rules_alone = FALSE;
    double seconds = 60;
    const GOptionEntry entries[] = {
        {"rules", 0, 0, G_OPTION_ARG_NONE, &rules_alone, "Print only the rules, as a rule file",
         NULL},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &seconds,
         "When a driver counts as hung (default: 60)", "SECONDS"},
        {"nodes", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Where the device nodes are (default: /dev)", "FOLDER"},
        {"libraries", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &libraries,
         "Look for drivers in this folder too", "FOLDER"},
        {"launcher", 0, 0, G_OPTION_ARG_FILENAME, &launcher,
         "Start the probes through this, such as qemu-arm", "COMMAND"},
        {0},
    };
    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context,
        "Finds the OpenCL and CUDA drivers and devices, or says why there are none and\n"
        "prints the cure. It runs small kernels to find the group sizes that really work.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!parse_options(context, &count, &arguments))
        return STATUS_TROUBLE;
    if (count > 1 || !(seconds > 0 && seconds <= 3600)) {
        print_error(count > 1 ? "doctor takes no argument"
                              : "--timeout must be above 0, and at most 3600 seconds");
        return STATUS_TROUBLE;
    }
    g_auto(GStrv) launcher_words = launcher ? parse_launcher(launcher) : NULL;
    if ((launcher && !launcher_words) || !are_folders(libraries))
        return STATUS_TROUBLE;
    struct pool *pool = pool_new();
    g_autoptr(GString) rules = g_string_new(NULL);
    struct checkup checkup = {.pool = pool,
                              .timeout_seconds = seconds,
                              .device_folder = folder ? folder : "/dev",
                              .library_folders = libraries,
                              .launcher = launcher_words,
                              .facts = pool_list(pool),
                              .problems = pool_list(pool),
                              .rules = rules};
    checkup_examine(&checkup);
    /* An empty rule file would pass for a machine that needs no rule. */
    int status = rules_alone && !checkup.prober ? STATUS_TROUBLE : STATUS_FINE;
    if (status != STATUS_FINE)
        print_error("%s", ((struct problem *)checkup.problems->pdata[0])->text);
    else if (rules_alone)
        print_lines(&(struct terminal){.file = stdout}, rules->str);
    else
        print_checkup(&checkup);
    pool_free(pool);
    return status;
}
