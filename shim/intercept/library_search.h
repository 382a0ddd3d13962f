/* Whether dlopen() would find a library, without loading it. */
#pragma once

#include "base/base.h"

/* For code at `caller`. In doubt it is not missing. This clears dlerror(), as dlopen() would. */
bool library_is_missing(const char *name, uintptr_t caller);
/* Whether it is loaded already, or is in the folders that every module searches. */
bool library_is_installed(const char *name);
