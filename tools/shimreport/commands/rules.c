/* shimreport rules: lists, checks and suggests rules. */
#include "rules/rules.h"
#include "base/files.h"
#include "clc/tokens.h"
#include "shimreport/commands/reporting.h"
#include "shimreport/format.h"
#include "shimreport/render/terminal.h"

#include <inttypes.h>

static void print_line(const char *lead, const char *text)
{
    terminal_line(&(struct terminal){.file = stdout}, STYLE_PLAIN, lead, text);
}

static void print_values(const char *key, struct strings values, size_t per_line)
{
    for (size_t first = 0; first < values.count; first += per_line) {
        SCOPED_TEXT(line);
        for (size_t i = first; i < MIN(values.count, first + per_line); i++) {
            text_add(&line, i == first ? " = " : ", ");
            item_write(&line, values.items[i]);
        }
        print_line(key, text_string(&line));
    }
}

/* What it prints is itself a rule file. */
static void print_rule(const struct section *rule)
{
    g_autofree char *origin = g_strdup_printf("%s:%u", rule->file, rule->line);
    g_autofree char *heading = g_strdup_printf("[%s]", rule->name);
    print_line("# ", origin);
    print_line("", heading);
    for (size_t key = 0; key < RULE_KEY_COUNT; key++) {
        bool is_pair = key == RULE_REPLACE || key == RULE_REBUILD_REPLACE;
        print_values(rule_grammar.keys[key].name, rule->values[key],
                     is_pair ? 2 : rule->values[key].count);
    }
    putchar('\n');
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

static void print_value(const char *lead, const char *value)
{
    print_values(lead, (struct strings){&value, 1}, 1);
}

static void suggest_limit(const struct report *report, const char *device)
{
    uint64_t limit = UINT64_MAX;
    FOR_EACH (struct repair, repair, report->repairs) {
        uint64_t asked =
            repair->requested[0] * MAX(repair->requested[1], 1) * MAX(repair->requested[2], 1);
        if (repair->device == device && repair->limit > 0 && asked > repair->limit)
            limit = MIN(limit, repair->limit);
    }
    if (limit == UINT64_MAX)
        return;
    puts("# Prevents the refusals where the program takes its sizes from the device's limit. It\n"
         "# can slow other kernels, and libraries with fixed sizes, such as CLBlast, may give "
         "up.\n[lower the limit]");
    print_value("device", device);
    print_value("program", ((const struct process *)report->processes->pdata[0])->program);
    printf("max-work-group = %" PRIu64 "\n\n", limit);
}

/* Only someone who has read the kernel can tell whether this keeps its result, so it is a comment.
 */
static void suggest_rebuild(const struct report *report, const struct repair *unrepaired)
{
    terminal_paragraph(&(struct terminal){stdout, .width = SIZE_MAX / 2}, STYLE_PLAIN, "# ",
                       pool_printf(report->pool, "%s asks for %s and was not repaired: %s.",
                                   unrepaired->kernel,
                                   format_sizes(report->pool, unrepaired->requested),
                                   unrepaired->reason ? unrepaired->reason : "?"));
    if (unrepaired->fingerprint)
        puts("# If a -D macro carries its size, and any size gives the same result:");
    else
        puts("# If you know that it cannot see its work-group:");
    print_line("# ", pool_printf(report->pool, "[repair %s]", unrepaired->kernel));
    print_value("# kernel", unrepaired->kernel);
    if (unrepaired->fingerprint)
        printf("# source = %016" PRIx64 "\n# group-size = MACRO\n# keep = groups\n\n",
               unrepaired->fingerprint);
    else
        puts("# force = resize\n");
}

static int suggest_rules(char **traces)
{
    SCOPED_REPORTING(reporting);
    struct report *report = reporting_read(&reporting, traces);
    if (!report)
        return STATUS_TROUBLE;
    GHashTable *devices = pool_table(report->pool);
    FOR_EACH (struct repair, repair, report->repairs) {
        if (g_hash_table_add(devices, (char *)repair->device))
            suggest_limit(report, repair->device);
    }
    FOR_EACH (struct repair, repair, report->repairs) {
        if (!repair->strategy)
            suggest_rebuild(report, repair);
    }
    if (report->repairs->len == 0)
        puts("# No launch was refused.");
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
        "  suggest [TRACE...]   Rules that would prevent a trace's refusals\n"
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
