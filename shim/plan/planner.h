/* Chooses the repair for a launch that the driver rejected. It calls no driver. */
#pragma once

#include "plan/plan.h"

/* These must be called under arena_try(). */
struct plan planner_choose(const struct plan_context *context);
/* A clause that names the limit which was broken. */
const char *planner_describe_violation(const struct plan_context *context);
