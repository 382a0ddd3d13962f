/* Functions that programs look up. */
#pragma once

#include "intercept/bindings.h"

/* What to hand the program in place of the function `name`, which `model` describes. */
void *cuda_wrap(const struct binding *model, const char *name, void *entry);
