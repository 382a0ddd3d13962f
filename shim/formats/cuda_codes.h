/* What the shim and the tools both need to know about CUDA's error codes. */
#pragma once

#include <stdbool.h>

/*
 * Runtimes up to 10.0 had numbers of their own, but today's names. This gives today's number for a
 * code that its library calls `name`, which may be NULL.
 */
int cuda_modern_code(int code, const char *name);
/* The name of one of those old numbers, or NULL if the number has not changed. */
const char *cuda_old_name(int code);
/* Whether cuda.h says that no call can work after `call` gives this. It takes today's number. */
bool cuda_code_ends_process(const char *call, int code);
