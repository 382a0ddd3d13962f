/* Copies headers into a source, so that the text which is analysed is the text which is rebuilt. */
#pragma once

#include "clc/headers.h"

/*
 * An #include whose file is in any doubt becomes an #error, which matters only if it is reached.
 * #line directives keep the value of __LINE__.
 */
const char *includes_flatten(struct arena *arena, const struct source_tree *tree);
