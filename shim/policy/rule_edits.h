/* The changes that rules make to a program. Each returns whether it made any. */
#pragma once

#include "rules/match.h"

/* The source is `subject->source`. */
bool rules_edit_source(const struct subject *subject, struct text *edited);
bool rules_edit_options(const struct subject *subject, const char *options, struct text *edited);
