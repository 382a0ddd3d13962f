/* Tells from the tokens round a word whether the program declares it. In doubt, it does not. */
#pragma once

#include "clc/tokens.h"

/* As a variable, parameter, member, function, type, tag, enumerator or label. */
bool name_is_declared(struct tokens code, const char *name);
/* By a typedef. */
bool name_is_type(struct tokens code, const char *name);
