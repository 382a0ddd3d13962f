/* The code that one logical item runs between two barriers: the original, with names and jumps
 * changed. */
#pragma once

#include "fold/tree.h"

#define STATE "gpushim_state[gpushim_turn]"

/* The states in which an item waits for a construct. A kernel's own number is 0, so its end is 1.
 */
static inline unsigned state_after(const struct node *construct)
{
    return 2 * construct->number + 1;
}

/* For a loop's next round, or the "else" of an "if". */
static inline unsigned state_midway(const struct node *construct)
{
    return 2 * construct->number;
}

/* `is_folded` is whether the node's function is the kernel or has a barrier, so that it runs in
 * turns. */
const char *rewrite(const struct program *program, const struct node *node, bool is_folded);

/*
 * Declares `declarator` with the type of a variable, a parameter or a function's result. It can be
 * assigned to, and a parameter that was written as an array is a pointer.
 */
const char *declare_like(const struct program *program, const struct node *declaration,
                         const char *declarator);
