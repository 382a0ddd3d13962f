/* Where a call to one of our exported symbols would have gone without the shim. */
#pragma once

#include "intercept/api.h"
#include "runtime/modules.h"

struct destination {
    const struct library *library; /* NULL if nothing implements the function */
    bool from_driver; /* the library is calling itself, which is none of our business */
};

/* The destinations of one calling module. Plugins can each be linked with a different library. */
struct route {
    struct route *next;
    uintptr_t start; /* these two are 0 for the route that all generated code shares */
    uintptr_t end;
    unsigned epoch;
    library_slot libraries[];
};

struct recent_route {
    const struct api *api;
    struct route *route;
    uintptr_t start;
    uintptr_t size;
    unsigned epoch;
};

extern PER_THREAD struct recent_route recent_route;

struct destination route_afresh(struct api *api, size_t function, uintptr_t caller);

/* NULL unless the thread's last call came from the same module, and this function's way is known.
 */
static inline const struct library *route_if_known(const struct api *api, size_t function,
                                                   uintptr_t caller)
{
    const struct route *route = recent_route.route;
    if (caller - recent_route.start >= recent_route.size || recent_route.epoch != modules_epoch ||
        recent_route.api != api || !route)
        return NULL;
    const struct library *library = route->libraries[function];
    return library && library->anchor != route->start ? library : NULL;
}

/* The same as a bare address, or NULL. `ignored` is one that will not do, and may be NULL. */
void *route_definition(const char *name, uintptr_t caller, const void *ignored);
