/* One run of the fold tool, in a host that may forbid new processes. */
#pragma once

#include "plan/plan.h"

/* What stands in the way when the tool could not be started, with this error number. */
struct fold_answer fold_process_obstacle(struct arena *arena, int error);
/* Gives `code` to the command. */
struct fold_answer fold_process_run(struct arena *arena, const char *const *command,
                                    const char *code);
