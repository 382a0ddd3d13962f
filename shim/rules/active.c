#include "rules/active.h"

#include "base/files.h"
#include "runtime/settings.h"

_Static_assert(RULE_KEY_COUNT <= 32, "each key has a bit in rules_mentioned");

uint32_t rules_mentioned;
static struct sections rules;

void rules_activate(struct text *problems)
{
    SCOPED_TEXT(command);
    file_command_line(&command);
    rules_load(&rules, settings.rules, problems);
    for (struct section **link = &rules.first; *link;) {
        struct section *rule = *link;
        if (!rule_matches_process(rule, program_invocation_short_name, text_string(&command))) {
            *link = rule->next;
            continue;
        }
        for (size_t key = 0; key < RULE_KEY_COUNT; key++)
            rules_mentioned |= (uint32_t)(rule->values[key].count > 0) << key;
        link = &rule->next;
    }
}

const struct section *rules_next(const struct subject *subject, enum rule_key key,
                                 const struct section *after)
{
    const struct section *rule = after ? after->next : rules.first;
    while (rule && !(rule->values[key].count > 0 && rule_matches(rule, subject)))
        rule = rule->next;
    return rule;
}

const struct section *rules_last(const struct subject *subject, enum rule_key key)
{
    const struct section *last = NULL;
    FOR_EACH_RULE (rule, subject, key)
        last = rule;
    return last;
}

bool rules_say_yes(const struct subject *subject, enum rule_key key)
{
    const struct section *rule = rules_last(subject, key);
    return rule && same_word(rule_value(rule, key), "yes");
}

bool rules_list(const struct subject *subject, enum rule_key key, const char *name)
{
    FOR_EACH_RULE (rule, subject, key) {
        if (patterns_match(rule->values[key], name))
            return true;
    }
    return false;
}

size_t rules_group_limit(const struct subject *subject)
{
    size_t limit = settings.max_work_group ? settings.max_work_group : SIZE_MAX;
    FOR_EACH_RULE (rule, subject, RULE_MAX_WORK_GROUP)
        limit = MIN(limit, rule_number(rule_value(rule, RULE_MAX_WORK_GROUP)));
    return limit;
}
