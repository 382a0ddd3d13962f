/* Turns libclang's cursors into the tree of syntax.h, and declines what has no place in it. */
#pragma once

#include "fold/parse.h"

/* Fills in `program->functions`. */
void build_functions(struct program *program, const struct parser *parser);
