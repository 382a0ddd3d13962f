/*
 * What the logical items of a group can share, because it is certainly the same for all of them.
 *
 * A statement is convergent if they all reach it, equally often. Its region need not look at their
 * states. That holds for the kernel's body, up to the first statement that an item may jump out of.
 * It holds inside a convergent branch or loop that is uniform, and in a function that only
 * convergent statements call.
 *
 * A branch or a loop with a barrier is uniform if its test is, and no jump leaves a round. The
 * physical item runs it as it was written, and sets no logical item aside.
 *
 * A variable is uniform if it is an integer or a pointer whose address is not taken, and each write
 * to it is a whole convergent statement with a uniform value. It has one copy, not one for each
 * turn, and the physical item makes each write once.
 *
 * A value is uniform if it is made from constants, the kernel's arguments, uniform variables and
 * the group's ids and sizes. Nothing that is read from memory counts, since another item may write
 * there. Nor does floating-point arithmetic, which a compiler may round differently elsewhere.
 */
#pragma once

#include "fold/syntax.h"

/* Sets `is_convergent` and `is_uniform` in the folded functions. */
void uniformity_find(const struct program *program);
