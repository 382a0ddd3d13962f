/* Tells from the tokens round a word whether the program declares it. In doubt, it does not. */
#pragma once

#include "clc/tokens.h"

/* As a variable, parameter, member, function, type, tag, enumerator or label. */
bool name_is_declared(struct tokens code, const char *name);
/* Rebuilt kernels turn the attribute reqd_work_group_size into a hint, with a macro. Fails the
 * arena if that would rename something of the program's too. */
void names_check_required_size(struct arena *arena, struct tokens code);
/* By a typedef. */
bool name_is_type(struct tokens code, const char *name);
