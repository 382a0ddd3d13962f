/* How CUDA, HIP and NVRTC calls enter the shim. */
#pragma once

#include "intercept/any_arguments.h"

#include <stdbool.h>

/* The entry of every stub of these APIs. */
int cuda_forward(double ticket, ANY_PARAMETERS);

/* Their row of the interceptors, in dlsym.c. */
bool cuda_claims(const char *name);
void *cuda_wrap_symbol(const char *name, void *real);
