/* Tells the user and the trace what was decided. */
#pragma once

#include "opencl/state/decisions.h"
#include "plan/plan.h"

/* Counts one launch in the trace, and prints a line for the first of its kind. */
void announce_launch(struct decision *decision);
/* Notes the rules that had a part in a plan. */
void announce_rules(const struct plan_context *context, const struct plan *plan);
