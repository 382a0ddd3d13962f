/*
 * The native frames of the calling thread. A thread remembers the paths that it has walked, with
 * every word of the stack that they depended on. Checking those words is exact, and far quicker
 * than a walk.
 */
#pragma once

#include "stack/unwind.h"

struct path_frame {
    struct trace_frame frame;
    enum code_role role;
};

struct path {
    uintptr_t sp;
    unsigned epoch;
    trace_ref stack; /* the caller's to set, if the frames alone decide it */
    size_t read_count;
    const struct stack_read *reads;
    size_t python_end; /* the number of frames up to the interpreter's outermost */
    size_t count;
    struct path_frame frames[]; /* without the shim's own */
};

/*
 * Valid until the next call; NULL when out of memory. `caller` is the return address into the
 * program, for when nothing else can be found.
 */
struct path *path_here(uintptr_t caller);
