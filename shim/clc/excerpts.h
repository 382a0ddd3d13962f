/*
 * A program laid out in pieces, from which the code of one kernel is put together at a cost that
 * does not depend on the other kernels.
 */
#pragma once

#include "clc/tokens.h"

struct excerpts;

/* `code` is preprocessed. The result is in `kept`, and refers to nothing else. */
struct excerpts *excerpts_of(struct arena *arena, struct arena *kept, struct tokens code);
/* The program in LAYOUT_NUMBERED, without the functions that the kernel does not reach. */
const char *excerpt_for(struct arena *arena, struct excerpts *excerpts, const char *kernel);
/* The same tokens, in a layout that does not depend on where they stood. */
const char *excerpt_without_lines(struct arena *arena, const char *excerpt);
