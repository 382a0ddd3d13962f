/* The rules in force in this process. They are read once, and never change after that. */
#pragma once

#include "formats/trace.h"
#include "rules/lookup.h"

void rules_activate(struct text *problems);
const struct sections *active_rules(void);

extern uint64_t rule_keys_mentioned;

/* Whether any of them has this key. Cheap enough to ask on every call. */
static inline bool rules_mention(enum rule_key key)
{
    return rule_keys_mentioned >> key & 1;
}

/* The lowest limit that a rule or GPUSHIM_MAX_WORK_GROUP sets. SIZE_MAX if there is none. */
size_t rules_group_limit(const struct subject *subject);

/* These say that a rule has acted, for the report. Each returns the record, or 0 if none did. */
trace_ref rules_note_last(const struct subject *subject, enum rule_key key);
/* The rule or setting that rules_group_limit() comes from. */
trace_ref rules_note_group_limit(const struct subject *subject);
/* Whether a switch is on, in which case its rule is about to act. */
bool rules_turn_on(const struct subject *subject, enum rule_key key);
/* Whether a rule lists this name under the key, in which case it is about to act. */
bool rules_take_out(const struct subject *subject, enum rule_key key, const char *name);
