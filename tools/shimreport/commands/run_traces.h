/* Where the traces of one `shimreport run` go, and how they are found again. */
#pragma once

#include "common/pool.h"

struct run_traces;

/* Sets GPUSHIM_TRACE and the run's number for the command. NULL if traces are off. */
struct run_traces *run_traces_begin(struct pool *pool);
/* Why no trace can be written under the name that was given, or NULL. */
const char *run_traces_problem(const struct run_traces *traces);
/* The paths of those that the command has made. */
GPtrArray *run_traces_list(struct run_traces *traces);
