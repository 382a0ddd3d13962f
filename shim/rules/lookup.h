/* Finds the rules that are about a subject. */
#pragma once

#include "rules/match.h"

/* The next rule after `after`, which may be NULL, that matches and has this key. */
const struct section *rules_next(const struct sections *rules, const struct subject *subject,
                                 enum rule_key key, const struct section *after);

#define FOR_EACH_RULE(rule, rules, subject, key) \
    for (const struct section *rule = NULL; ((rule) = rules_next(rules, subject, key, rule));)

/* The last such rule, which is the one that counts where only one can. May be NULL. */
const struct section *rules_last(const struct sections *rules, const struct subject *subject,
                                 enum rule_key key);
bool rules_say_yes(const struct sections *rules, const struct subject *subject, enum rule_key key);
/* Whether any matching rule lists this name under the key. */
bool rules_list(const struct sections *rules, const struct subject *subject, enum rule_key key,
                const char *name);
