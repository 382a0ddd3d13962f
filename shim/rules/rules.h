/* What a rule may say, and where rules are read from. */
#pragma once

#include "rules/sections.h"

enum rule_key {
#define KEY(constant, ...) RULE_##constant,
#include "rules/keys.def"
#undef KEY
    RULE_KEY_COUNT,
    RULE_FIRST_ACTION = RULE_MAX_WORK_GROUP,
};

extern const struct grammar rule_grammar;

/* Adds the built-in rules, the system's, the user's, and those in `extra`, a list with colons. */
void rules_load(struct sections *rules, const char *extra, struct text *problems);
bool rule_is_built_in(const struct section *rule);

/* The last value given for a key, or NULL. */
const char *rule_value(const struct section *rule, enum rule_key key);
/* A whole number from 1 to 2^32 - 1; otherwise 0. */
size_t rule_number(const char *text);
/* The file that a key names, which is relative to the rule's own. */
const char *rule_path(struct arena *arena, const struct section *rule, enum rule_key key);

/* Appends "key = item, item", without a line's end. */
void key_write(struct text *out, enum rule_key key, struct strings items);
/* Appends a whole rule, with its paths made absolute. */
void rule_write(struct text *out, const struct section *rule);
