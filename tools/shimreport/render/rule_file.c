/*
 * Names come from a trace, so they may hold anything. Each line goes through terminal_line(), which
 * lets no line break or control code out, and a condition is written so that it still matches.
 */
#include "shimreport/render/rule_file.h"

#include "shimreport/render/terminal.h"
#include "shimreport/suggest/suggestion.h"

#include <inttypes.h>

enum {
    COMMENT_WIDTH = 78
};

struct writer {
    const struct report *report;
    struct terminal terminal;
    const char *lead; /* "# " while a rule is commented out */
};

static void put(const struct writer *writer, const char *line)
{
    terminal_line(&writer->terminal, STYLE_PLAIN, writer->lead, line);
}

static void put_comment(const struct writer *writer, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    g_autoptr(GString) line = g_string_new("#");
    for (char **word = words; *word; word++) {
        if (line->len > 1 && line->len + strlen(*word) > COMMENT_WIDTH) {
            terminal_line(&writer->terminal, STYLE_PLAIN, "", line->str);
            g_string_assign(line, "#");
        }
        g_string_append_printf(line, " %s", *word);
    }
    terminal_line(&writer->terminal, STYLE_PLAIN, "", line->str);
}

/* What cannot be written, or would be read as something else, becomes a wildcard. */
static const char *pattern_of(struct pool *pool, const char *name)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = pool_string(pool, name); *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        bool is_quote = pattern->len == 0 && (character == '\'' || character == 0x2018);
        bool is_plain = g_unichar_isprint(character) && character != 0xfffd && !is_quote;
        g_string_append_unichar(pattern, is_plain ? character : '*');
    }
    return pool_string(pool, pattern->str);
}

static void put_condition(const struct writer *writer, enum rule_key key, const GPtrArray *names)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    FOR_EACH (const char, name, names) {
        const char *pattern = pattern_of(writer->report->pool, name);
        if (!g_ptr_array_find(patterns, pattern, NULL))
            g_ptr_array_add(patterns, (char *)pattern);
    }
    SCOPED_TEXT(line);
    key_write(&line, key, (struct strings){(const char **)patterns->pdata, patterns->len});
    if (patterns->len > 0)
        put(writer, text_string(&line));
}

/* A pattern for the command of a process that only interprets a script. Otherwise NULL. */
static const char *script_of(struct pool *pool, const struct process *process)
{
    g_auto(GStrv) words = g_strsplit(process->command, " ", 0);
    for (char **word = words; g_str_has_prefix(process->program, "python") && *word; word++) {
        if (g_str_has_suffix(*word, ".py"))
            return pool_printf(pool, "*%s*", base_name(*word));
    }
    return NULL;
}

static void put_programs(const struct writer *writer)
{
    g_autoptr(GPtrArray) programs = g_ptr_array_new();
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    FOR_EACH (struct process, process, writer->report->processes) {
        ADD_ROW(programs, process->program);
        ADD_ROW(scripts, script_of(writer->report->pool, process));
    }
    put_condition(writer, RULE_PROGRAM, programs);
    if (scripts->len == programs->len)
        put_condition(writer, RULE_COMMAND, scripts);
}

/* Those that the run used, or else those that it asked about. */
static void add_devices(const struct report *report, GPtrArray *names)
{
    FOR_EACH (struct device, device, report->devices)
        ADD_ROW(names, device->name);
    FOR_EACH (struct answer, answer, report->answers) {
        /* The reader has taken off the spaces with which some drivers pad a name. */
        if (report->devices->len == 0 && answer->kind == ANSWER_VERSION && answer->subject)
            ADD_ROW(names, pool_printf(report->pool, "%s*", answer->subject));
    }
}

static void put_conditions(const struct writer *writer, const struct suggestion *rule)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new();
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    ADD_ROW(devices, rule->device);
    ADD_ROW(kernels, rule->kernel);
    if (!rule->device && !rule->is_for_any_device)
        add_devices(writer->report, devices);
    put_condition(writer, RULE_DEVICE, devices);
    put_programs(writer);
    put_condition(writer, RULE_KERNEL, kernels);
    if (rule->fingerprint)
        put(writer, pool_printf(writer->report->pool, "source = %016" PRIx64, rule->fingerprint));
}

/* In the plain characters that the parser gives back as they are, so that names can be compared. */
static const char *name_of(struct pool *pool, const struct suggestion *rule)
{
    g_autofree char *name = g_strdup(rule->name);
    for (char *at = name; *at; at++)
        *at = g_ascii_isprint(*at) && *at != ']' ? *at : '_';
    return pool_string(pool, g_strstrip(name));
}

static bool is_rule(const struct suggestion *suggestion)
{
    return !suggestion->is_optional && suggestion->actions->len > 0;
}

static void put_suggestion(struct writer writer, const struct suggestion *rule)
{
    struct pool *pool = writer.report->pool;
    writer.lead = rule->is_optional ? "# " : "";
    put_comment(&writer, rule->reason);
    if (rule->actions->len > 0) {
        put(&writer, pool_printf(pool, "[%s]", name_of(pool, rule)));
        put_conditions(&writer, rule);
    }
    FOR_EACH (const char, action, rule->actions)
        put(&writer, action);
    fputc('\n', writer.terminal.file);
}

static bool is_replaced(struct pool *pool, const struct influence *old,
                        const GPtrArray *suggestions)
{
    FOR_EACH (struct suggestion, rule, suggestions) {
        if (is_rule(rule) && name_of(pool, rule) == old->name)
            return true;
    }
    return false;
}

/* They come from the trace, since the shell has emptied their file by now. Returns their number. */
static unsigned put_kept_rules(const struct writer *writer, const GPtrArray *suggestions)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(NULL, NULL);
    FOR_EACH (struct influence, old, writer->report->influences) {
        if (!old->rule || is_replaced(writer->report->pool, old, suggestions) ||
            !g_hash_table_add(kept, (char *)old->rule))
            continue;
        put_comment(writer, strstr(old->rule, "\nforce =")
                                ? "The run used this rule. It is unproven."
                                : "The run used this rule.");
        g_auto(GStrv) lines = g_strsplit(old->rule, "\n", 0);
        for (char **line = lines; *line; line++)
            put(writer, *line);
        fputc('\n', writer->terminal.file);
    }
    return g_hash_table_size(kept);
}

void render_rule_file(const struct report *report, const GPtrArray *suggestions, FILE *file)
{
    struct writer writer = {report, {.file = file}, ""};
    unsigned count = put_kept_rules(&writer, suggestions);
    FOR_EACH (struct suggestion, suggestion, suggestions) {
        put_suggestion(writer, suggestion);
        count += is_rule(suggestion);
    }
    put_comment(&writer, count > 0 ? "Save this in a file, and run the program with "
                                     "GPUSHIM_RULES=FILE."
                                   : "Nothing in this run calls for a rule that is known to be "
                                     "exact. shimreport says what went wrong, if anything did.");
}
