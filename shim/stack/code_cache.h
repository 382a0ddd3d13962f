/* What a thread has worked out about the code objects of Python that it has met. */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

enum {
    CODE_LINES = 64
};

struct code_part {
    const char *bytes;
    size_t size;
};

enum {
    CODE_FILE,
    CODE_NAME,
    CODE_LINE_TABLE,
    CODE_PARTS
};

/* All that decides a code object's names and lines. */
struct code_contents {
    int first_line;
    struct code_part parts[CODE_PARTS];
};

struct code_facts {
    trace_ref function; /* 0 until the caller sets it */
    struct code_line {
        int offset; /* in the bytecode */
        int line;   /* 0 until the caller sets it */
    } lines[CODE_LINES];
};

/* It starts as zeros. */
struct code_cache {
    struct known_code *table;
    size_t bytes;
};

/*
 * The caller's notes on this code, or blank ones. They are valid until the next call. NULL if the
 * code is too large, or memory has run out.
 */
struct code_facts *code_cache_find(struct code_cache *cache, const void *code,
                                   const struct code_contents *contents);
/* Where the line at this offset is kept. */
struct code_line *code_line_at(struct code_facts *facts, int offset);
void code_cache_clear(struct code_cache *cache);
