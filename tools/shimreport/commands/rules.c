/* shimreport rules: lists, checks and suggests rules. */
#include "rules/rules.h"
#include "base/files.h"
#include "clc/tokens.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/render/rule_file.h"
#include "shimreport/render/terminal.h"
#include "shimreport/suggest/suggest.h"

#include <inttypes.h>

static void print_line(const char *lead, const char *text)
{
    terminal_line(&(struct terminal){.file = stdout}, STYLE_PLAIN, lead, text);
}

/* What it prints is itself a rule file. */
static void print_rule(const struct section *rule)
{
    g_autofree char *origin = g_strdup_printf("%s:%u", rule->file, rule->line);
    SCOPED_TEXT(text);
    rule_write(&text, rule);
    g_auto(GStrv) lines = g_strsplit(text_string(&text), "\n", 0);
    print_line("# ", origin);
    for (char **line = lines; *line; line++)
        print_line("", *line);
}

static int list_rules(char **files)
{
    struct sections rules = {0};
    SCOPED_TEXT(problems);
    const char *extra = g_getenv("GPUSHIM_RULES");
    if (*files) {
        print_error(
            "rules list takes no argument; to read a file, use: shimreport rules check FILE");
        return STATUS_TROUBLE;
    }
    rules_load(&rules, extra ? extra : "", &problems);
    for (const struct section *rule = rules.first; rule; rule = rule->next)
        print_rule(rule);
    print_error_lines(text_string(&problems));
    arena_free(&rules.arena);
    return problems.length > 0 ? STATUS_TROUBLE : STATUS_FINE;
}

static int check_rules(char **files)
{
    struct sections rules = {0};
    SCOPED_TEXT(problems);
    if (!*files)
        text_add(&problems, "rules check needs a file");
    for (; *files; files++)
        sections_read(&rules, &rule_grammar, *files, &problems);
    size_t count = 0;
    for (const struct section *rule = rules.first; rule; rule = rule->next)
        count++;
    if (count > 0 || problems.length == 0)
        printf("%zu sound %s\n", count, count == 1 ? "rule" : "rules");
    print_error_lines(text_string(&problems));
    arena_free(&rules.arena);
    return problems.length > 0 ? STATUS_TROUBLE : STATUS_FINE;
}

static int suggest_rules(char **traces)
{
    SCOPED_REPORTING(reporting);
    struct report *report = reporting_read(&reporting, traces);
    if (!report)
        return STATUS_TROUBLE;
    render_rule_file(report, suggestions_collect(report), stdout);
    report_free(report);
    return STATUS_FINE;
}

static int print_fingerprints(char **files)
{
    if (!*files)
        print_error("rules fingerprint needs a file of OpenCL C");
    int status = *files ? STATUS_FINE : STATUS_TROUBLE;
    for (; *files; files++) {
        SCOPED_TEXT(source);
        bool is_read = file_read(*files, &source, NULL);
        const char *problem =
            is_read ? "compilers differ on how to read this source" : g_strerror(errno);
        uint64_t fingerprint = is_read ? source_fingerprint(text_string(&source)) : 0;
        g_autofree char *digits = g_strdup_printf("%016" PRIx64 "  ", fingerprint);
        if (fingerprint)
            print_line(digits, *files);
        else
            print_error("%s: %s", *files, problem);
        status = fingerprint ? status : STATUS_TROUBLE;
    }
    return status;
}

int command_rules(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } actions[] = {{"list", list_rules},
                   {"check", check_rules},
                   {"suggest", suggest_rules},
                   {"fingerprint", print_fingerprints}};
    GOptionContext *context = g_option_context_new("[ACTION]");
    g_option_context_set_summary(
        context,
        "  list                 The rules in force, and where each came from (the default)\n"
        "  check FILE...        Name each mistake by file and line\n"
        "  suggest [TRACE...]   A rule file that cures what failed in a run\n"
        "  fingerprint FILE...  The value for a rule's \"source\"");
    if (!parse_options(context, &count, &arguments))
        return STATUS_TROUBLE;
    if (count == 1)
        return list_rules(arguments + 1);
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (strcmp(arguments[1], actions[i].name) == 0)
            return actions[i].run(arguments + 2);
    }
    print_error("rules takes list, check, suggest or fingerprint, not \"%s\"", arguments[1]);
    return STATUS_TROUBLE;
}
