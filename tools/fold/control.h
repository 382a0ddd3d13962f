/* Folds the statements of a function. Those with no barrier in them are left as they are. */
#pragma once

#include "fold/regions.h"

/* Prints the function's body, with its braces, to `folding->once`. */
void fold_body(struct folding *folding, const struct node *function);
