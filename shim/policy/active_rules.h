/* The rules in force in this process. They are read once, and never change after that. */
#pragma once

#include "rules/lookup.h"

void rules_activate(struct text *problems);
const struct sections *active_rules(void);

/* Whether any of them has this key. Cheap enough to ask on every call. */
bool rules_mention(enum rule_key key);
/* The lowest limit that a rule or GPUSHIM_MAX_WORK_GROUP sets. SIZE_MAX if there is none. */
size_t rules_group_limit(const struct subject *subject);
