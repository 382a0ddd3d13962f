#include "rules/lookup.h"

#include "base/typed.h"

const struct section *rules_next(const struct sections *rules, const struct subject *subject,
                                 enum rule_key key, const struct section *after)
{
    const struct section *rule = after ? after->next : rules->first;
    while (rule && !(rule->values[key].count > 0 && rule_matches(rule, subject)))
        rule = rule->next;
    return rule;
}

const struct section *rules_last(const struct sections *rules, const struct subject *subject,
                                 enum rule_key key)
{
    const struct section *last = NULL;
    FOR_EACH_RULE (rule, rules, subject, key)
        last = rule;
    return last;
}

bool rules_say_yes(const struct sections *rules, const struct subject *subject, enum rule_key key)
{
    const struct section *rule = rules_last(rules, subject, key);
    bool is_on;
    return rule && typed_switch(rule_value(rule, key), &is_on) && is_on;
}

bool rules_list(const struct sections *rules, const struct subject *subject, enum rule_key key,
                const char *name)
{
    FOR_EACH_RULE (rule, rules, subject, key) {
        if (patterns_match(rule->values[key], name))
            return true;
    }
    return false;
}
