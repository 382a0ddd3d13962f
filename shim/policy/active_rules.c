#include "policy/active_rules.h"

#include "base/files.h"
#include "record/influences.h"
#include "runtime/settings.h"

_Static_assert(RULE_KEY_COUNT <= 64, "each key has a bit in rule_keys_mentioned");

uint64_t rule_keys_mentioned;
static struct sections rules;

/* rules suggest repeats the rules that a run used, and an edit must not be made twice. */
static bool is_repeated_later(const struct section *rule)
{
    for (const struct section *later = rule->next; later; later = later->next) {
        if (strcmp(later->name, rule->name) != 0)
            continue;
        SCOPED_TEXT(one);
        SCOPED_TEXT(other);
        rule_write(&one, rule);
        rule_write(&other, later);
        if (!one.failed && strcmp(text_string(&one), text_string(&other)) == 0)
            return true;
    }
    return false;
}

void rules_activate(struct text *problems)
{
    SCOPED_TEXT(command);
    file_command_line(&command);
    rules_load(&rules, settings.rules, problems);
    for (struct section **link = &rules.first; *link;) {
        struct section *rule = *link;
        if (!rule_matches_process(rule, program_invocation_short_name, text_string(&command)) ||
            is_repeated_later(rule)) {
            *link = rule->next;
            continue;
        }
        for (size_t key = 0; key < RULE_KEY_COUNT; key++)
            rule_keys_mentioned |= (uint64_t)(rule->values[key].count > 0) << key;
        link = &rule->next;
    }
}

const struct sections *active_rules(void)
{
    return &rules;
}

size_t rules_group_limit(const struct subject *subject)
{
    size_t limit = settings.max_work_group ? settings.max_work_group : SIZE_MAX;
    FOR_EACH_RULE (rule, &rules, subject, RULE_MAX_WORK_GROUP)
        limit = MIN(limit, rule_number(rule_value(rule, RULE_MAX_WORK_GROUP)));
    return limit;
}

trace_ref rules_note_last(const struct subject *subject, enum rule_key key)
{
    const struct section *rule = rules_last(&rules, subject, key);
    return rule ? influence_of_rule(rule, key) : 0;
}

trace_ref rules_note_group_limit(const struct subject *subject)
{
    size_t limit = rules_group_limit(subject);
    FOR_EACH_RULE (rule, &rules, subject, RULE_MAX_WORK_GROUP) {
        if (rule_number(rule_value(rule, RULE_MAX_WORK_GROUP)) == limit)
            return influence_of_rule(rule, RULE_MAX_WORK_GROUP);
    }
    return settings.max_work_group ? influence_of_setting("GPUSHIM_MAX_WORK_GROUP") : 0;
}

bool rules_turn_on(const struct subject *subject, enum rule_key key)
{
    bool is_on = rules_say_yes(&rules, subject, key);
    if (is_on)
        rules_note_last(subject, key);
    return is_on;
}

bool rules_take_out(const struct subject *subject, enum rule_key key, const char *name)
{
    FOR_EACH_RULE (rule, &rules, subject, key) {
        if (patterns_match(rule->values[key], name)) {
            influence_of_rule(rule, key);
            return true;
        }
    }
    return false;
}
