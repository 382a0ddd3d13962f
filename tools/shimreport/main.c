/* Chooses the subcommand. */
#include "base/version.h"
#include "formats/settings.h"
#include "shimreport/commands/commands.h"

#include <locale.h>
#include <stdio.h>

static const struct command {
    const char *name;
    int (*run)(int count, char **arguments);
    const char *summary;
} commands[] = {
    {"run", command_run, "Run a command under the shim, then report"},
    {"watch", command_watch, "Follow a running process, or restart it in time"},
    {"diff", command_diff, "Say what grew, or first differed, between two traces"},
    {"calls", command_calls, "Print the log of calls, or write it for Perfetto"},
    {"verify", command_verify, "Check that captured repairs kept their results"},
    {"replay", command_replay, "Run captured launches here, or export one for a vendor"},
    {"doctor", command_doctor, "Find and test this machine's GPUs"},
    {"archs", command_archs, "List the CUDA architectures in a binary"},
    {"fold", command_fold, "Fold the kernels of a trace or a file, for a board"},
    {"rules", command_rules, "List, check and suggest rules"},
};

static char *describe_commands(void)
{
    GString *text = g_string_new("Commands, each with its own --help:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        g_string_append_printf(text, "  %-8s %s\n", commands[i].name, commands[i].summary);
    g_string_append(
        text,
        "\nExit status: 0 fine, 1 a --fail-on finding, 2 bad usage, unreadable input, or a run "
        "that --fail-on cannot judge.");
    return g_string_free(text, FALSE);
}

/* So that every command reads a variable as the shim does. */
static void clean_settings(void)
{
    for (const struct setting *setting = setting_table; setting->variable; setting++) {
        const char *value = g_getenv(setting->variable);
        g_autofree char *clean = value ? setting_clean(setting, value) : NULL;
        if (clean)
            g_setenv(setting->variable, clean, TRUE);
    }
}

int main(int count, char **arguments)
{
    clean_settings();
    setlocale(LC_CTYPE, "");
    if (count == 2 && strcmp(arguments[1], "--version") == 0) {
        puts("shimreport " GPUSHIM_VERSION);
        return STATUS_FINE;
    }
    for (size_t i = 0; count > 1 && i < COUNT_OF(commands); i++) {
        if (strcmp(arguments[1], commands[i].name) == 0) {
            g_autofree char *name = g_strconcat("shimreport ", commands[i].name, NULL);
            g_set_prgname(name);
            return commands[i].run(count - 1, arguments + 1);
        }
    }
    g_set_prgname("shimreport");
    g_autofree char *list = describe_commands();
    return command_report(count, arguments, list);
}
