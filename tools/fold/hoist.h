/* Takes the calls that reach a barrier out of an expression, since each needs all the turns. */
#pragma once

#include "fold/regions.h"

/* Makes those calls, and leaves their results in their place. `node` may be NULL. */
void hoist_calls(struct folding *folding, struct node *node);
