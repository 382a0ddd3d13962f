/* Turns the stacks of traces into frames with names. */
#pragma once

#include "shimreport/read/trace.h"

struct stacks;

struct stacks *stacks_new(struct report *report, const char *sysroot);
/* Must come before each trace's stacks. */
void stacks_begin_trace(struct stacks *stacks, const struct trace *trace);
/* Never NULL: a stack that is missing or damaged has no frames. */
const struct stack *stacks_get(struct stacks *stacks, trace_ref ref);
/* The same for frames that are part of another record. */
const struct stack *stacks_of_frames(struct stacks *stacks, const struct trace_frame *raw,
                                     size_t count);
/* Where the file of a frame's module was found, unchanged; or NULL. */
const char *stacks_file_of(const struct stacks *stacks, const char *module);
