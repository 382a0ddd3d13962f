/* What is called in place of a function that a driver lacks, by the program and the shim alike. */
#pragma once

#include "opencl/driver/functions.h"

/* What to call for function `id`, given all that its library defines. Never NULL. */
void *override_choose(void *const defined[OPENCL_FUNCTION_COUNT], int id);
/* A function of the same type that only fails. */
void *override_that_fails(int id);
