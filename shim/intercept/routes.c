#include "intercept/routes.h"

#include "intercept/call.h"
#include "intercept/dlsym.h"
#include "intercept/libraries.h"
#include "runtime/locks.h"
#include "runtime/modules.h"

#include <stdlib.h>

enum {
    PAGE = 4096
};

PER_THREAD struct recent_route recent_route;

static struct route *route_of_module(struct api *api, const struct module *module, unsigned epoch)
{
    SCOPED_LOCK(LOCK_ROUTES);
    struct route *route = NULL;
    for (struct route *known = api->routes; known; known = known->next) {
        if (known->start == module->start && known->epoch == epoch)
            return known;
        if (known->start == module->start)
            route = known;
    }
    /* A route only ever serves one address, so threads that still use it come to no harm. */
    if (!route) {
        route = calloc(1, sizeof *route + api->count * sizeof(library_slot));
        if (!route)
            return NULL;
        route->next = api->routes;
        route->start = module->start;
        api->routes = route;
    }
    for (size_t i = 0; i < api->count; i++)
        route->libraries[i] = NULL;
    STORE(route->end, module->end);
    __atomic_store_n(&route->epoch, epoch, __ATOMIC_RELEASE);
    return route;
}

static void find_route(struct api *api, uintptr_t caller)
{
    KEEP_ERRNO;
    unsigned epoch = modules_epoch;
    struct route *route = api->routes;
    while (route && !(__atomic_load_n(&route->epoch, __ATOMIC_ACQUIRE) == epoch &&
                      caller >= route->start && caller < LOAD(route->end)))
        route = route->next;
    if (!route) {
        struct module module;
        if (!module_at(caller, &module))
            module = (struct module){0};
        route = route_of_module(api, &module, epoch);
    }
    bool in_module = route && route->start;
    recent_route.api = api;
    recent_route.route = route;
    recent_route.start = in_module ? route->start : caller / PAGE * PAGE;
    recent_route.size = in_module ? LOAD(route->end) - route->start : PAGE;
    recent_route.epoch = epoch;
}

struct definitions {
    const char *name;
    struct module caller;
    const void *ignored;
    size_t after;
    size_t count;
    void *first;
    void *callers_own;
    void *by_version;
};

static bool note_definition(const struct module *module, void *context)
{
    struct definitions *found = context;
    void *address = module_symbol(module, found->name).address;
    if (!address || address == found->ignored || module->position <= found->after)
        return false;
    if (found->count++ == 0)
        found->first = address;
    if (module->start == found->caller.start)
        found->callers_own = address;
    if (!found->by_version && module_needs_versions_of(&found->caller, module))
        found->by_version = address;
    return false;
}

void *route_definition(const char *name, uintptr_t caller, const void *ignored)
{
    KEEP_ERRNO;
    struct definitions found = {.name = name, .ignored = ignored, .after = module_self()->position};
    if (!module_at(caller, &found.caller))
        found.caller = (struct module){0};
    modules_search(note_definition, &found);
    if (found.callers_own || found.count < 2 || ignored)
        return found.callers_own ? found.callers_own : found.first;
    /* Only the dynamic linker knows the scopes, but asking it costs the program its dlerror(). */
    void *in_scope = dlsym_without_shim(name, caller);
    struct module module;
    if (!in_scope || !module_at((uintptr_t)in_scope, &module))
        return found.by_version ? found.by_version : found.first;
    /* It ignores versions, which are what keeps two CUDA runtimes in one process apart. */
    bool is_other_version =
        module_has_versions(&module) && !module_needs_versions_of(&found.caller, &module);
    return found.by_version && is_other_version ? found.by_version : in_scope;
}

static const struct library *resolve(struct api *api, size_t function, uintptr_t caller,
                                     const void *ignored)
{
    KEEP_ERRNO;
    void *real = route_definition(api->functions[function].call.name, caller, ignored);
    return real ? library_at(api, real) : NULL;
}

/* The library that we called has jumped to one of our symbols, leaving us as the caller. */
static const struct library *resolve_tail_call(struct api *api, size_t function)
{
    const struct library *current = call_in_progress.library;
    if (call_in_progress.function != &api->functions[function])
        return current;
    return resolve(api, function, 0, current->real[function]);
}

struct destination route_afresh(struct api *api, size_t function, uintptr_t caller)
{
    if (call_in_progress.library && module_holds(module_self(), caller))
        return (struct destination){resolve_tail_call(api, function), true};
    if (caller - recent_route.start >= recent_route.size || recent_route.epoch != modules_epoch ||
        recent_route.api != api)
        find_route(api, caller);
    struct route *route = recent_route.route;
    const struct library *library = route ? route->libraries[function] : NULL;
    if (!library) {
        library = resolve(api, function, caller, NULL);
        if (route)
            route->libraries[function] = library;
    }
    return (struct destination){library, library && route && library->anchor == route->start};
}
