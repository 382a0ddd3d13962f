/* Text that goes before a program, and sends some of its built-in calls to functions of ours. */
#pragma once

#include "plan/plan.h"

/*
 * `functions`, and a macro for each of `names` that puts `prefix` before it. The result is in
 * `kept`. Fails `scratch` if a name in the prelude means something else to the program.
 */
char *prelude_of(struct arena *scratch, struct arena *kept, const struct plan_context *context,
                 const char *functions, const char *prefix, const char *names);
