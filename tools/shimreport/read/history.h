/* A site's history, as a trace has it. */
#pragma once

#include "shimreport/model.h"

/* Leaves out spans that a running process was moving, or that are damaged. NULL if none is left. */
struct history *history_read(struct pool *pool, const struct trace_history *record,
                             const struct process *process);
