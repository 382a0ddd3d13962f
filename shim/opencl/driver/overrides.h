/* What is called in place of a function that a driver lacks, unless emulate/ has something better.
 */
#pragma once

#include "opencl/driver/functions.h"

/* A function of the same type as `id` that only fails. */
void *override_that_fails(int id);
