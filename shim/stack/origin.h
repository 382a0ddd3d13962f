/* Who made a call: the API function, and the stack that it was called from. */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

struct origin {
    const struct trace_call *call;
    uintptr_t caller; /* the return address into the program */
    trace_ref stack;  /* 0 until it is needed */
    uint64_t capture; /* the number of the capture with its frames, if the thread still has it */
};

/* The calling thread's stack, captured at most once for each origin. */
trace_ref origin_stack(struct origin *origin);
/* The same frames, not interned; and only the innermost, which is cheaper. Both return a count. */
size_t origin_frames(struct origin *origin, struct trace_frame frames[TRACE_MAX_FRAMES]);
size_t origin_caller_frame(const struct origin *origin, struct trace_frame *frame);

/* How many of their outermost frames two stacks have in common. */
size_t stacks_shared_depth(trace_ref first, trace_ref second);

/* Whether the innermost Python frame is in a file whose path holds `name`. */
bool stack_is_in_python_file(trace_ref stack, const char *name);
/* Whether any frame is in a module whose path holds `name`. */
bool stack_is_in_module(trace_ref stack, const char *name);

/* Writes a short name for the place, such as "app.py:42" or "libfoo.so+0x1a2b". */
void stack_describe(trace_ref stack, char *place, size_t size);
