/* What is called when a library answers that it does not support a function. */
#pragma once

#include "cuda/driver/call.h"

/*
 * The override for a row of functions.def, or NULL. It has the function's own type.
 * It returns GPU_NOT_SUPPORTED if it cannot do the same work exactly.
 */
void *cuda_override_for(int row);
