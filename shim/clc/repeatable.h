/* Whether a source, its headers and its options are all that decides what a compiler makes. */
#pragma once

#include "clc/headers.h"

/* Fails the arena, with the reason, if the time or a file outside the tree could count too. */
void repeatable_check(struct arena *arena, const struct source_tree *tree, const char *options);
