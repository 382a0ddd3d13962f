/* The rules in force in this process. They are read once, and never change after that. */
#pragma once

#include "rules/match.h"

void rules_activate(struct text *problems);

extern uint32_t rules_mentioned;

/* Whether any rule has this key. Cheap enough to ask on every call. */
static inline bool rules_mention(enum rule_key key)
{
    return rules_mentioned >> key & 1;
}

/* The next rule after `after`, which may be NULL, that matches and has this key. */
const struct section *rules_next(const struct subject *subject, enum rule_key key,
                                 const struct section *after);

#define FOR_EACH_RULE(rule, subject, key) \
    for (const struct section *rule = NULL; ((rule) = rules_next(subject, key, rule));)

/* The last such rule, which is the one that counts where only one can. May be NULL. */
const struct section *rules_last(const struct subject *subject, enum rule_key key);
bool rules_say_yes(const struct subject *subject, enum rule_key key);
/* Whether any matching rule lists this name under the key. */
bool rules_list(const struct subject *subject, enum rule_key key, const char *name);
/* The lowest limit that a rule or GPUSHIM_MAX_WORK_GROUP sets. SIZE_MAX if there is none. */
size_t rules_group_limit(const struct subject *subject);
