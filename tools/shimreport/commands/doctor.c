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
    FOR_EACH (const char, problem, checkup->problems)
        terminal_paragraph(&terminal, STYLE_PLAIN, pool_printf(checkup->pool, "%zu. ", ++number),
                           problem);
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

int command_doctor(int count, char **arguments)
{
    g_autofree char *folder = NULL;
    gboolean rules_alone = FALSE;
    double seconds = 60;
    const GOptionEntry entries[] = {
        {"rules", 0, 0, G_OPTION_ARG_NONE, &rules_alone, "Print only the rules, as a rule file",
         NULL},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &seconds,
         "When a driver counts as hung (default: 60)", "SECONDS"},
        {"nodes", 0, 0, G_OPTION_ARG_FILENAME, &folder,
         "Where the device nodes are (default: /dev)", "FOLDER"},
        {0},
    };
    GOptionContext *context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context, "Finds the OpenCL and CUDA drivers and devices, or says why there are none. It\n"
                 "runs small kernels to find the group sizes that really work.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!parse_options(context, &count, &arguments))
        return STATUS_TROUBLE;
    if (count > 1 || !(seconds > 0 && seconds <= 3600)) {
        print_error(count > 1 ? "doctor takes no argument"
                              : "--timeout must be above 0, and at most 3600 seconds");
        return STATUS_TROUBLE;
    }
    struct pool *pool = pool_new();
    g_autoptr(GString) rules = g_string_new(NULL);
    struct checkup checkup = {pool,
                              seconds,
                              folder ? folder : "/dev",
                              .facts = pool_list(pool),
                              .problems = pool_list(pool),
                              .rules = rules};
    checkup_examine(&checkup);
    if (rules_alone)
        print_lines(&(struct terminal){.file = stdout}, rules->str);
    else
        print_checkup(&checkup);
    pool_free(pool);
    return STATUS_FINE;
}
