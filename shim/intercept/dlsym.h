/* Symbol lookups that bypass the shim's own dlsym(). Each sets or clears dlerror(). */
#pragma once

#include "base/base.h"

/* What code at `caller` would find under `name` if the shim were not loaded. */
void *dlsym_without_shim(const char *name, uintptr_t caller);

struct interceptor {
    bool (*claims)(const char *name);
    /* What to hand the program in place of `real`. */
    void *(*wrap)(const char *name, void *real);
};

/* One for each family of APIs, up to an empty one. */
extern const struct interceptor interceptors[];
