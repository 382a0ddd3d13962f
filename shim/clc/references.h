/* Which declarations of a program mention which. It holds no tokens, so it is small enough to keep.
 */
#pragma once

#include "clc/declarations.h"

struct references;

/* Positions in the list of declarations. */
struct positions {
    size_t *items;
    size_t count;
};

struct references *references_of(struct arena *arena, struct declarations declarations);

/* Whether a function with a body, or a type, has this name. */
bool references_define(const struct references *references, const char *name);
/*
 * The kernel, and whatever has a name that one of the result mentions, nearest first. It costs only
 * as much as it finds. Fails the arena if the kernel is not defined.
 */
struct positions references_reach(struct arena *arena, struct references *references,
                                  const char *kernel);
