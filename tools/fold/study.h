/* Finds the barriers, ids and variables of a kernel and what it calls, and declines what cannot be
 * kept exact. */
#pragma once

#include "fold/tree.h"

void study_function(struct program *program, struct node *function);

bool is_barrier(const struct node *node);
/* A call of a built-in function whose answer folding changes. */
bool is_id_call(const struct node *node);
