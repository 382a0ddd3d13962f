#include "shimreport/suggest/suggestion.h"

struct suggestion *suggestion_add(struct suggestions *suggestions, struct suggestion model)
{
    FOR_EACH (struct suggestion, earlier, suggestions->list) {
        if (strcmp(earlier->name, model.name) == 0)
            return earlier;
    }
    struct suggestion *suggestion = POOL_NEW(suggestions->report->pool, struct suggestion);
    *suggestion = model;
    suggestion->actions = pool_list(suggestions->report->pool);
    g_ptr_array_add(suggestions->list, suggestion);
    return suggestion;
}

void suggestion_set(struct suggestions *suggestions, struct suggestion *suggestion,
                    enum rule_key key, const char *item)
{
    SCOPED_TEXT(text);
    key_write(&text, key, (struct strings){&item, 1});
    const char *line = pool_string(suggestions->report->pool, text_string(&text));
    if (!g_ptr_array_find(suggestion->actions, line, NULL))
        g_ptr_array_add(suggestion->actions, (char *)line);
}

const char *suggestions_in_force(const struct suggestions *suggestions, enum rule_key key)
{
    const char *lead = pool_printf(suggestions->report->pool, "%s = ", rule_grammar.keys[key].name);
    FOR_EACH (struct influence, influence, suggestions->report->influences) {
        if (influence->file && g_str_has_prefix(influence->value, lead))
            return influence->value + strlen(lead);
    }
    return NULL;
}

struct finding *suggestions_finding(const struct suggestions *suggestions, const char *type)
{
    FOR_EACH (struct finding, finding, suggestions->report->findings) {
        if (strcmp(finding->type, type) == 0)
            return finding;
    }
    return NULL;
}

struct finding *suggestions_giving_up(const struct suggestions *suggestions)
{
    static const char *const types[] = {"nothing-launched", "exit-status", "unknown-ending", NULL};
    FOR_EACH (struct finding, finding, suggestions->report->findings) {
        /* A signal from outside is no fault. An abort() looks like an unknown ending. */
        bool is_crash = strcmp(finding->type, "died") == 0 && finding->severity == SEVERITY_FAULT;
        if (is_crash || g_strv_contains(types, finding->type))
            return finding;
    }
    return NULL;
}
