/* Symbol lookups that bypass the shim's own dlsym(). Each sets or clears dlerror(). */
#pragma once

#include "base/base.h"

/* What code at `caller` would find under `name` if the shim were not loaded. */
void *dlsym_without_shim(const char *name, uintptr_t caller);
