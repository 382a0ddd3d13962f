#include "policy/rule_edits.h"

#include "base/files.h"
#include "clc/options.h"
#include "policy/active_rules.h"
#include "record/influences.h"
#include "runtime/log.h"

struct edit {
    struct arena arena;
    const struct subject *subject;
    const char *text;
    bool is_changed;
    struct text file;
};

static void note_change(struct edit *edit, const struct section *rule, enum rule_key key,
                        const char *what)
{
    influence_of_rule(rule, key);
    edit->is_changed = true;
    log_detail("the rule [%s] at %s:%u changed %s.", rule->name, rule->file, rule->line, what);
}

static void replace_all(struct edit *edit, const struct section *rule, const char *old,
                        const char *new)
{
    struct arena_text result = {0};
    const char *rest = edit->text;
    for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old)) {
        arena_append(&edit->arena, &result, rest, (size_t)(found - rest));
        arena_add(&edit->arena, &result, new);
    }
    if (rest == edit->text)
        return;
    arena_add(&edit->arena, &result, rest);
    edit->text = arena_string(&result);
    note_change(edit, rule, RULE_REPLACE, "a program's source");
}

static void edit_source(void *context)
{
    struct edit *edit = context;
    const struct section *replacing = rules_last(active_rules(), edit->subject, RULE_SOURCE_FILE);
    if (replacing) {
        const char *path = rule_path(&edit->arena, replacing, RULE_SOURCE_FILE);
        if (!file_read(path, &edit->file, NULL))
            arena_fail(&edit->arena, "cannot read %s: %s", path, strerror(errno));
        edit->text = text_string(&edit->file);
        note_change(edit, replacing, RULE_SOURCE_FILE, "a whole program");
    }
    FOR_EACH_RULE (rule, active_rules(), edit->subject, RULE_REPLACE) {
        struct strings pairs = rule->values[RULE_REPLACE];
        for (size_t i = 0; i < pairs.count; i += 2)
            replace_all(edit, rule, pairs.items[i], pairs.items[i + 1]);
    }
}

static struct strings listed_options(struct arena *arena, struct strings items)
{
    struct arena_text all = {0};
    for (size_t i = 0; i < items.count; i++)
        arena_add(arena, &all, arena_printf(arena, "%s ", items.items[i]));
    return options_split(arena, arena_string(&all));
}

static void edit_options(void *context)
{
    struct edit *edit = context;
    struct strings options = options_split(&edit->arena, edit->text);
    FOR_EACH_RULE (rule, active_rules(), edit->subject, RULE_REMOVE_OPTIONS) {
        struct strings unwanted = listed_options(&edit->arena, rule->values[RULE_REMOVE_OPTIONS]);
        size_t kept = 0;
        for (size_t i = 0; i < options.count; i++) {
            if (!patterns_match(unwanted, options.items[i]))
                options.items[kept++] = options.items[i];
        }
        if (kept < options.count)
            note_change(edit, rule, RULE_REMOVE_OPTIONS, "a program's build options");
        options.count = kept;
    }
    FOR_EACH_RULE (rule, active_rules(), edit->subject, RULE_ADD_OPTIONS) {
        struct strings added = listed_options(&edit->arena, rule->values[RULE_ADD_OPTIONS]);
        for (size_t i = 0; i < added.count; i++)
            ARENA_PUSH(&edit->arena, options, added.items[i]);
        note_change(edit, rule, RULE_ADD_OPTIONS, "a program's build options");
    }
    edit->text = options_join(&edit->arena, options);
}

static bool run(void (*step)(void *), const struct subject *subject, const char *text,
                struct text *edited)
{
    struct edit edit = {.subject = subject, .text = text};
    bool is_done = arena_try(&edit.arena, step, &edit);
    if (!is_done)
        log_line("a rule could not be applied to a program: %s.", edit.arena.problem);
    else if (edit.is_changed)
        text_add(edited, edit.text);
    arena_free(&edit.arena);
    text_free(&edit.file);
    return is_done && edit.is_changed && !edited->failed;
}

bool rules_edit_source(const struct subject *subject, struct text *edited)
{
    return run(edit_source, subject, subject->source, edited);
}

bool rules_edit_options(const struct subject *subject, const char *options, struct text *edited)
{
    return run(edit_options, subject, options, edited);
}
