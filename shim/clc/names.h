/* Tells from the tokens round a word whether the program declares it. In doubt, it does not. */
#pragma once

#include "clc/tokens.h"

/* As a variable, parameter, member, function, type, tag, enumerator or label. */
bool name_is_declared(struct tokens code, const char *name);
/* Rebuilt kernels turn the attribute reqd_work_group_size into a hint, with a macro. The name of
 * the program's own that this would change too, or NULL. */
const char *name_misused_for_required_size(struct tokens code);
/* By a typedef. */
bool name_is_type(struct tokens code, const char *name);
