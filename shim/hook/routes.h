/* Where a call to one of our exported symbols would have gone without the shim. */
#pragma once

#include "hook/api.h"

struct destination {
    const struct library *library; /* NULL if nothing implements the function */
    bool from_driver; /* the library is calling itself, which is none of our business */
};

struct destination route_call(struct api *api, size_t function, uintptr_t caller);
/* The same as a bare address, or NULL. `ignored` is one that will not do, and may be NULL. */
void *route_definition(const char *name, uintptr_t caller, const void *ignored);
