/* Walks the calling thread's stack. */
#pragma once

#include "stack/cursor.h"
#include "stack/pc_cache.h"

enum {
    /* More than a trace keeps, since the shim's and the interpreter's frames are dropped. */
    MAX_NATIVE_FRAMES = 128,
    /* A return address and a frame pointer for each, and some for unusual frames. */
    MAX_READS = 2 * MAX_NATIVE_FRAMES + 32,
};

struct walk {
    uintptr_t calls[MAX_NATIVE_FRAMES]; /* an address inside each, innermost first */
    size_t count;
    /* While these hold their values, a walk from the same place gives the same calls. */
    struct stack_read reads[MAX_READS];
    size_t read_count; /* above MAX_READS if they are not all known */
};

/* `start` is from read_registers(), in a function that has not yet returned. */
void unwind(struct pc_cache *cache, struct registers start, struct walk *walk);
