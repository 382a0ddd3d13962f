/* Folds the kernel, and each function with a barrier, into loops over logical items. */
#pragma once

#include "fold/tree.h"

/* Every function but the kernel takes the states, and an array for its result and each parameter.
 */
const char *folded_signature(struct program *program, struct node *function);
const char *folded_body(struct program *program, struct node *function, bool is_kernel);
