/* The native frames of the calling thread, from a cache of the stacks that it has walked. */
#pragma once

#include "stack/code_cache.h"
#include "stack/unwind.h"

struct native_stack {
    trace_ref stack;   /* the caller's to set, if the frames alone decide it */
    uintptr_t caller;  /* the return address of the first frame */
    size_t python_end; /* the number of frames up to the interpreter's outermost */
    size_t count;
    struct trace_frame *frames; /* without the shim's own */
    uint8_t *roles;             /* the enum pc_role of each */
};

/*
 * Valid until the next call; NULL when out of memory. `caller` is the return address into the
 * program, for when nothing else can be found.
 */
struct native_stack *native_stack_here(uintptr_t caller);
/* The frame of that return address alone. False when out of memory. */
bool native_frame_of(uintptr_t caller, struct trace_frame *frame);
/* That return address, or the first beyond it if it is the shim's, a loader's or a layer's. */
uintptr_t native_caller_beyond_forwarders(uintptr_t caller);
/* The thread's cache of Python code. It has one once native_stack_here() has given a stack. */
struct code_cache *stack_cache_codes(void);
