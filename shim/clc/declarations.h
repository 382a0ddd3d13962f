/* Splits preprocessed code into what it declares at file scope. */
#pragma once

#include "clc/tokens.h"

enum declaration_kind {
    DECLARES_FUNCTION,
    DECLARES_PROTOTYPE,
    DECLARES_TYPE,
    DECLARES_CONSTANT,
    DECLARES_VARIABLE, /* or anything that is not certainly one of the above */
};

struct declaration {
    enum declaration_kind kind;
    struct tokens tokens;
    struct strings names; /* may hold more than it declares */
    bool is_reached;
};

struct declarations {
    struct declaration *items;
    size_t count;
};

struct declarations declarations_of(struct arena *arena, struct tokens code);

/*
 * Marks the kernel, and whatever has a name that a marked declaration mentions. Returns those,
 * nearest first. Fails the arena if the kernel is not defined.
 */
struct declarations declarations_reach(struct arena *arena, struct declarations declarations,
                                       const char *kernel);
/* Whether a function with a body, or a type, has this name. */
bool declarations_define(struct declarations declarations, const char *name);

/* The position of the bracket that closes the one at `open`. */
size_t closing_bracket(struct arena *arena, struct tokens tokens, size_t open);
/* The start of the attribute or bracketed group that ends just before `end`, or else `end` - 1. */
size_t group_before(struct tokens tokens, size_t end);
/* Whether anything keeps a value from one launch to the next. */
bool declarations_have_state(struct declarations declarations);
