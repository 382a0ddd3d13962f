/* Where the traces of one `shimreport run` go, and how they are found again. */
#pragma once

#include "common/pool.h"

struct run_traces;

struct run_harvest {
    GPtrArray *paths; /* of the traces that the command made */
    const char *lost; /* the name of one that is missing, or NULL */
    const char *loss; /* and what became of it, as a clause */
};

/* Sets GPUSHIM_TRACE and the run's number for the command. NULL if traces are off. */
struct run_traces *run_traces_begin(struct pool *pool);
/* Why no trace can be written under the name that was given, or NULL. */
const char *run_traces_problem(const struct run_traces *traces);
/* Follows every run_traces_begin(), to remove what that made. With NULL, it has no paths. */
struct run_harvest run_traces_end(struct run_traces *traces);
