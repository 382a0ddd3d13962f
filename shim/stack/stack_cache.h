/* The native frames of the calling thread, from a cache of the stacks that it has walked. */
#pragma once

#include "stack/code_cache.h"
#include "stack/unwind.h"

struct native_stack {
    trace_ref stack;  /* the caller's to set, if the frames alone decide it */
    uintptr_t caller; /* the return address of the first frame */
    size_t count;
    struct trace_frame *frames; /* without the shim's own */
    size_t python_end;          /* the number of frames up to the interpreter's outermost */
    /* Or NULL: the frames without the interpreter's, but with a blank one for each evaluator. */
    size_t outline_count;
    struct trace_frame *outline;
};

/* The stack that the thread captured last, with its Python frames. */
struct last_capture {
    uint64_t number; /* 0 if there is none */
    size_t count;
    _Alignas(
        struct trace_stack) struct trace_record head; /* these two are laid out as a trace_stack */
    struct trace_frame frames[TRACE_MAX_FRAMES];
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
/* It is forgotten with the rest of the cache. NULL if the thread must do without that. */
struct last_capture *stack_cache_last(void);
