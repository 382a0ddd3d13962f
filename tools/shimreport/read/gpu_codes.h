/* The CUDA code in a program, library, object, archive or bare fat binary. */
#pragma once

#include "common/pool.h"
#include "formats/fatbin.h"

/* An empty list of struct gpu_code. */
GArray *gpu_codes_new(struct pool *pool);
/* Adds what the file holds. Returns NULL, or why it has none. */
const char *gpu_codes_read(const char *path, GArray *codes);
