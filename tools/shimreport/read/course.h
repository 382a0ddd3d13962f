/* Reads the course of a run: what it was told, what changed it, how far it got and how it ended. */
#pragma once

#include "shimreport/read/stacks.h"

void course_read(struct report *report, struct process *process, const struct trace *trace,
                 struct stacks *stacks);
