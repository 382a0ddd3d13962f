/* The names of C++ and Rust functions, as they are written in source. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

bool is_mangled(const char *name);
/* Any other name, and NULL, is given back as it is. The result belongs to the pool. */
const char *demangle(struct pool *pool, const char *name);
