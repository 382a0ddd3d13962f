/* Where a call to one of our exported symbols would have gone without the shim. */
#pragma once

#include "hook/api.h"

struct destination {
    const struct library *library; /* NULL if nothing implements the function */
    bool from_driver; /* the library is calling itself, which is none of our business */
};

struct destination route_call(struct api *api, size_t function, uintptr_t caller);
