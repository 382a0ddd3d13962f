/* The rules and settings that changed the run. */
#pragma once

#include "formats/trace.h"
#include "rules/rules.h"

/* Notes that one key of a rule has had an effect. Both return the record. */
trace_ref influence_of_rule(const struct section *rule, enum rule_key key);
trace_ref influence_of_setting(const char *variable);
/* Notes each setting that can change what the program sees, unless it has its default. */
void influences_note_settings(void);
