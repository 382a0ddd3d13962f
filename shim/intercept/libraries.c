#include "intercept/libraries.h"

#include "runtime/locks.h"
#include "runtime/log.h"
#include "runtime/modules.h"

#include <stdlib.h>

UNSANITIZED size_t api_find(const struct api *api, const char *name)
{
    /* No strcmp(): a sanitizer calls dlsym() before its own string functions work. */
    for (size_t index = 0; index < api->count; index++) {
        const char *known = api->functions[index].call.name;
        size_t same = 0;
        while (known[same] && known[same] == name[same])
            same++;
        if (known[same] == name[same])
            return index;
    }
    return api->count;
}

static size_t table_size(const struct api *api)
{
    return api->count * sizeof(void *);
}

static bool is_loaded(uintptr_t address)
{
    struct module module;
    return module_at(address, &module);
}

static struct library *intern(struct api *api, void *const *real, uintptr_t anchor)
{
    struct library *library = api->libraries;
    while (library && memcmp(library->real, real, table_size(api)) != 0)
        library = library->next;
    if (library)
        return library;
    for (library = api->libraries; library && is_loaded(library->anchor);)
        library = library->next;
    if (!library) {
        library = malloc(sizeof *library + table_size(api));
        if (!library)
            return NULL;
        library->next = api->libraries;
        api->libraries = library;
    }
    library->anchor = anchor;
    library->epoch = 0;
    memcpy(library->real, real, table_size(api));
    return library;
}

struct filling {
    const struct api *api;
    size_t first_position;
    void **real;
};

/* Another preloaded library may define a few functions, and leave the rest to those after it. */
static bool fill_from(const struct module *module, void *context)
{
    const struct filling *filling = context;
    if (module->position < filling->first_position || module->start == module_self()->start)
        return false;
    size_t exported = 0;
    size_t defined = 0;
    for (size_t i = 0; i < filling->api->count; i++) {
        const struct function *function = &filling->api->functions[i];
        void *address = module_symbol(module, function->call.name).address;
        exported += function->is_exported;
        defined += address != NULL;
        if (address && filling->real[i] == function->missing)
            filling->real[i] = address;
    }
    return defined > exported / 3;
}

const struct library *library_at(struct api *api, const void *address)
{
    struct module module;
    unsigned epoch = modules_epoch;
    module_self(); /* found now, as it cannot be during a search */
    if (!module_at((uintptr_t)address, &module))
        return NULL;

    SCOPED_LOCK(LOCK_ROUTES);
    for (struct library *known = api->libraries; known; known = known->next) {
        if (known->anchor == module.start && known->epoch == epoch)
            return known;
    }
    void *real[api->count];
    for (size_t i = 0; i < api->count; i++)
        real[i] = api->functions[i].missing;
    modules_search(fill_from, &(struct filling){api, module.position, real});
    struct library *library = intern(api, real, module.start);
    if (library && library->anchor == module.start)
        library->epoch = epoch;
    return library;
}

static const struct library *with_function(struct api *api, const struct library *base,
                                           size_t function, void *replacement)
{
    if (base->real[function] == replacement)
        return base;
    void *real[api->count];
    memcpy(real, base->real, table_size(api));
    real[function] = replacement;
    return intern(api, real, base->anchor);
}

void *library_bind(struct api *api, size_t function, void *real, const struct library *base)
{
    if (!real || module_holds(module_self(), (uintptr_t)real))
        return real;
    if (!base)
        base = library_at(api, real);

    SCOPED_LOCK(LOCK_ROUTES);
    const struct library *library = base ? with_function(api, base, function, real) : NULL;
    library_slot *slots = api->bindings[function];
    for (size_t i = 0; library && i < BINDINGS; i++) {
        if (slots[i] == library)
            return (void *)(api->stubs + function * STUBS_SIZE + i * STUB_SIZE);
    }
    for (size_t i = 0; library && i < BINDINGS; i++) {
        if (!slots[i] || !is_loaded(slots[i]->anchor)) {
            slots[i] = library;
            return (void *)(api->stubs + function * STUBS_SIZE + i * STUB_SIZE);
        }
    }
    static bool warned;
    if (!warned)
        log_line("cannot watch one more implementation of %s. Its calls pass by unseen.",
                 api->functions[function].call.name);
    warned = true;
    return real;
}
