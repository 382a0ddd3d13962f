/*
 * Folding (thread coarsening): rewrites a kernel so that each physical work-item runs several
 * logical ones.
 *
 * The code between two barriers, a barrier region, becomes a loop over the logical items. Each
 * round is a turn. A variable that outlives its region is privatised: it gets an element for each
 * turn. Each logical item has a state, and control flow round a barrier only changes states.
 * What is certainly the same for all the items needs neither: it is run once, as it was written.
 *
 *     parse.c, build.c   clang's reading of the tokens, as a tree of known constructs (syntax.h)
 *     analyse.c          what each construct does: barriers, ids, uses of variables
 *     uniformity.c       the values and the control flow that all items of a group share
 *     print.c            the code of one logical item: the tokens, with names and jumps changed
 *     regions.c          the loops over turns
 *     hoist.c            calls that reach a barrier, taken out of their expressions
 *     privatise.c        declarations, which members.c writes again as members of structs
 *     frames.c           how a function with a barrier takes its arguments
 *     control.c          blocks, branches, loops and barriers, which divergence.c keeps valid
 *     fold.c             functions, and the whole program
 *
 * The invariants that make it exact:
 * 1. A construct that build.c does not know is declined, and so is a word that it cannot bind
 * (words.c).
 * 2. Output is made of the input's own tokens. At the end each token has been printed, or has been
 *    consumed by the code that replaces it. One that is left over declines the kernel.
 * 3. A type is written with its declaration's own tokens, in the scope of that declaration. The
 *    only exception is a temporary, whose type gets an alias at file scope.
 * 4. A variable that moves gets a name that no other has, so no name changes its meaning.
 * 5. Each logical item evaluates each expression as often as before, and in clang's order, unless
 *    it is uniform and one evaluation serves them all.
 *    Arithmetic is never split between statements, since that would change what is contracted.
 * 6. If the program's barriers are reached by all of a group or by none, so are ours.
 * 7. The result is read by clang again, and is declined unless it compiles.
 */
#pragma once

#include "base/text.h"

/* Appends the folded program, or FOLD_DECLINED and why. `standard` is such as "-cl-std=CL1.2". */
bool fold(const char *source, const char *kernel, const char *standard, struct text *answer);
