#include "record/influences.h"

#include "formats/settings.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

static trace_ref intern(struct trace_influence model)
{
    model.head = (struct trace_record){TRACE_INFLUENCE, sizeof model, 0};
    return ((const struct trace_record *)trace_intern(&model.head, sizeof model, NULL))->ref;
}

trace_ref influence_of_rule(const struct section *rule, enum rule_key key)
{
    SCOPED_TEXT(action);
    SCOPED_TEXT(whole);
    key_write(&action, key, rule->values[key]);
    if (!rule_is_built_in(rule))
        rule_write(&whole, rule);
    bool is_kept = whole.length > 0 && whole.length < TRACE_MAX_TEXT;
    return intern((struct trace_influence){.name = trace_text(rule->name),
                                           .value = trace_text(text_string(&action)),
                                           .file = trace_text(rule->file),
                                           .line = rule->line,
                                           .rule = is_kept ? trace_text(text_string(&whole)) : 0});
}

trace_ref influence_of_setting(const char *variable)
{
    return intern((struct trace_influence){.name = trace_text(variable),
                                           .value = trace_text(secure_getenv(variable))});
}

/* These decide only what is recorded. Rules are noted one by one, when they act. */
static bool only_observes(const char *variable)
{
    static const char *const variables[] = {
        "GPUSHIM_TRACE", "GPUSHIM_LOG",       "GPUSHIM_RULES",     "GPUSHIM_PYTHON",
        "GPUSHIM_CALLS", "GPUSHIM_MAX_SITES", "GPUSHIM_CACHE_SIZE"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (strcmp(variable, variables[i]) == 0)
            return true;
    }
    return false;
}

static bool differs_from_default(const struct setting *setting)
{
    const char *value = secure_getenv(setting->variable);
    char parsed[2][sizeof(struct settings)] __attribute__((aligned(8))) = {0};
    SCOPED_TEXT(problem);
    return value && *value && setting_parse(setting, value, (void *)parsed[0], &problem) &&
           setting_parse(setting, setting->default_value, (void *)parsed[1], &problem) &&
           memcmp(parsed[0], parsed[1], sizeof parsed[0]) != 0;
}

void influences_note_settings(void)
{
    for (const struct setting *setting = setting_table; setting->variable; setting++) {
        if (!only_observes(setting->variable) && differs_from_default(setting))
            influence_of_setting(setting->variable);
    }
}
