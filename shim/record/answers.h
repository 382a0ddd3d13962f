/* What the program was told when it looked for a device, a function or a limit. */
#pragma once

#include "formats/trace.h"

/* Adds a copy of `model`, whose head and texts it fills in. The two texts may be NULL. */
void answer_record(struct trace_answer model, const char *name, const char *subject);
