/*
 * The Python frames of the calling thread. They cannot change while it is in a native call, so they
 * are read without the GIL, and no Python object is created or referenced.
 */
#pragma once

#include "formats/trace.h"
#include "runtime/symbols.h"
#include "stack/code_cache.h"

/* The function that runs bytecode, if `module` is a CPython whose frames we can read. */
struct symbol python_evaluator(const struct module *module);

struct python_cursor {
    const char *frame; /* NULL at the end */
    struct code_cache *codes;
};

/* The innermost frame. Only meaningful once python_evaluator() has recognised a module. */
struct python_cursor python_frames(struct code_cache *codes);

/* Stores the frames that one native call of the evaluator is running, and moves past them. */
size_t python_next_group(struct python_cursor *cursor, struct trace_frame *frames, size_t capacity);
