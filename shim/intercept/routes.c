/*
 * The routing cache.
 *
 * An exported symbol does not always lead to the same place: two plugins may each be linked with
 * their own OpenCL library, or their own CUDA runtime. So each exported stub has a list of routes,
 * one for each module that has called it. On a miss, linker.h finds the definition that the module
 * would have got, and the API describes it.
 *
 * Invariants:
 * - Reading takes no lock. A route is never freed, serves one range of addresses for ever, and gets
 *   its binding before its epoch.
 * - A route holds only for the epoch in which it was found: any dlclose() may have unloaded the
 *   caller or the library.
 * - That a function is undefined is never cached, since its library may be loaded later.
 */
#include "intercept/routes.h"

#include "intercept/imports.h"
#include "intercept/linker.h"
#include "runtime/locks.h"
#include "runtime/thread_state.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 4096
};

struct route {
    struct route *next;
    uintptr_t start; /* of the calling module */
    uintptr_t end;
    _Atomic unsigned epoch;
    const struct binding *_Atomic binding;
};

static const struct binding *look_up(const struct stub *stub, uintptr_t caller)
{
    for (const struct route *route = stub->routes; route; route = route->next) {
        if (caller >= route->start && caller < route->end && route->epoch == modules_epoch)
            return route->binding;
    }
    return NULL;
}

static void remember(struct stub *stub, uintptr_t caller, unsigned epoch,
                     const struct binding *binding)
{
    struct module from;
    if (!module_at(caller, &from)) { /* generated code, which gets a route for each page */
        from.start = caller / PAGE_BYTES * PAGE_BYTES;
        from.end = from.start + PAGE_BYTES;
    }
    SCOPED_LOCK(LOCK_ROUTES);
    struct route *route = stub->routes;
    while (route && !(route->start == from.start && route->end == from.end))
        route = route->next;
    if (route) {
        route->binding = binding;
        route->epoch = epoch;
    } else if ((route = malloc(sizeof *route))) {
        *route = (struct route){stub->routes, from.start, from.end, epoch, binding};
        stub->routes = route;
    }
}

RARE static const struct binding *discover(struct stub *stub, uintptr_t caller,
                                           describe_function *describe, struct binding *room)
{
    KEEP_ERRNO;
    imports_expect_new();
    SCOPED_UNINTERRUPTED;
    unsigned epoch = modules_epoch;
    *room = binding_to(linker_definition(stub->name, caller));
    const struct binding *binding =
        describe(room, stub->name) && room->real ? binding_keep(room) : NULL;
    if (!binding)
        return room;
    remember(stub, caller, epoch, binding);
    return binding;
}

static inline const struct binding *route_from(struct stub *stub, uintptr_t caller,
                                               describe_function *describe, struct binding *room)
{
    const struct binding *binding = look_up(stub, caller);
    return binding ? binding : discover(stub, caller, describe, room);
}

/* The library that we called has jumped here, leaving us as the caller in its place. */
RARE static const struct binding *route_after_jump(struct stub *stub, describe_function *describe,
                                                   struct binding *room)
{
    void *called = (void *)thread_state.function;
    const struct binding *binding = route_from(stub, (uintptr_t)called, describe, room);
    if (binding->real != called)
        return binding;
    /* It did not mean itself: a loader has jumped to a driver's function of the same name. */
    KEEP_ERRNO;
    SCOPED_UNINTERRUPTED;
    *room = binding_to(linker_other_definition(stub->name, called));
    describe(room, stub->name);
    return room;
}

const struct binding *route_find(struct stub *stub, uintptr_t caller, describe_function *describe,
                                 struct binding *room)
{
    if (!stub->name)
        return stub->binding;
    if (thread_state.place != IN_PROGRAM && module_holds(module_self(), caller))
        return route_after_jump(stub, describe, room);
    return route_from(stub, caller, describe, room);
}
