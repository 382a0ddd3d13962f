/* C++ names as they are written in source. */
#pragma once

#include "common/pool.h"

/* Any other name comes back as it is, and NULL gives NULL. */
const char *demangle(struct pool *pool, const char *name);
