/* The native frames of the calling thread, from a cache of the stacks that it has walked. */
#pragma once

#include "stack/unwind.h"

struct native_frame {
    struct trace_frame frame;
    enum pc_role role;
};

struct native_stack {
    uintptr_t sp;
    unsigned epoch;
    trace_ref stack; /* the caller's to set, if the frames alone decide it */
    size_t read_count;
    const struct stack_read *reads;
    size_t python_end; /* the number of frames up to the interpreter's outermost */
    size_t count;
    struct native_frame frames[]; /* without the shim's own */
};

/*
 * Valid until the next call; NULL when out of memory. `caller` is the return address into the
 * program, for when nothing else can be found.
 */
struct native_stack *native_stack_here(uintptr_t caller);
/* The frame of that return address alone. False when out of memory. */
bool native_frame_of(uintptr_t caller, struct trace_frame *frame);
