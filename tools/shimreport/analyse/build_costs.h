/* Whether the time that a run spent compiling calls for the build cache. */
#pragma once

#include "shimreport/model.h"

/* Sorts the report's programs, the most costly first, and sets its `cacheable_seconds`. */
void build_costs_judge(struct report *report);
