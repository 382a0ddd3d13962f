/* What a report says about a limit of the trace that a long run reached. */
#pragma once

#include "shimreport/model.h"

void limit_warn(struct report *report, const struct trace_limit *limit);
/* Puts into words what a merged repair no longer says. Leaves any other alone. */
void limit_describe_repair(struct repair *repair);
