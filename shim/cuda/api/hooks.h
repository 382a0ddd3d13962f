/* How CUDA, HIP and NVRTC calls enter the shim. */
#pragma once

#include <stdbool.h>

/* Their row of the interceptors, in dlsym.c. */
bool cuda_claims(const char *name);
void *cuda_wrap_symbol(const char *name, void *real);
