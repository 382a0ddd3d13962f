/* Finds the barriers, ids and variables of a kernel and of what it calls. */
#pragma once

#include "clc/builtins.h"
#include "fold/syntax.h"

/* Declines what folding cannot keep exact. */
void analyse_kernel(const struct program *program, struct node *kernel);

/* Which built-in function a node calls. BUILTIN_NONE for anything else. */
enum builtin builtin_called(const struct program *program, const struct node *node);
/* A barrier, or a wait for copies, which becomes one. */
bool is_barrier(const struct program *program, const struct node *node);
/* A call that has to be told which logical item makes it. */
bool takes_item(const struct program *program, const struct node *node);
/* An expression with no effect, and one value for all items. It may be evaluated for none. */
bool is_invariant(const struct node *expression);
/* An array that is converted to the address of its first element. */
bool is_decaying_array(const struct node *node);
