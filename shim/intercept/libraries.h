/* The implementations of an API that are loaded, and pointers that lead to them through us. */
#pragma once

#include "intercept/api.h"

/* The library that holds `address`. NULL if no module does, or when out of memory. */
const struct library *library_at(struct api *api, const void *address);

/*
 * What to hand the program in place of `real`. `base` is the library that the shim's own calls go
 * to; if NULL, the one that holds `real`. Returns `real` itself if it cannot be wrapped.
 */
void *library_bind(struct api *api, size_t function, void *real, const struct library *base);
