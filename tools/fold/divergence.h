/*
 * Which barriers of the folded program some physical items could miss.
 *
 * All of them arrive at a convergent statement (uniformity.h). Elsewhere a folded "if" has no
 * branch: both sides run, with the items that did not take them set aside. So only a loop can part
 * physical items, by running more rounds on one than on another. That cannot happen if every round
 * certainly reaches a barrier, because in a valid program all logical items then run the same
 * rounds, and each physical item has at least one of them.
 *
 * Where all physical items arrive, a barrier is made without a test, which is the shape that
 * compilers handle best. One that no logical item needed only orders what had no order before.
 * Anywhere else it is made only if a logical item has reached it, and then all of them have. One
 * such test serves for a whole call or branch that certainly reaches a barrier. That matters,
 * because PoCL's time to compile can double with each barrier that has a test.
 */
#pragma once

#include "fold/syntax.h"

/* Sets `may_diverge` on the functions with barriers. */
void divergence_find(const struct program *program);
/* Whether a barrier, a call or one side of an "if" may be run only if some logical item is. */
bool divergence_needs_test(const struct program *program, const struct node *node);
