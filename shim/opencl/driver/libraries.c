#include "opencl/driver/libraries.h"

#include "intercept/stubs.h"
#include "opencl/driver/overrides.h"
#include "runtime/host.h"
#include "runtime/locks.h"
#include "runtime/symbols.h"

#include <stdlib.h>

static struct library *libraries;
/* For a program that has a weak reference to a function which nothing else defines. */
static struct library empty_library;

static void apply_overrides(struct library *library)
{
    for (int id = 0; id < OPENCL_FUNCTION_COUNT; id++)
        library->real[id] = library->defined[id] ? library->defined[id] : override_that_fails(id);
}

void library_define(struct library *library, uintptr_t start,
                    void *const defined[OPENCL_FUNCTION_COUNT])
{
    library->start = start;
    memcpy(library->defined, defined, sizeof library->defined);
    apply_overrides(library);
}

static void fill_empty_library(void)
{
    apply_overrides(&empty_library);
}

static const struct library *no_library(void)
{
    RUN_ONCE(fill_empty_library);
    return &empty_library;
}

struct search {
    size_t first_position;
    void *defined[OPENCL_FUNCTION_COUNT];
};

/* Another preloaded library may define a few functions, and leave the rest to those after it. */
static bool add_definitions(const struct module *module, void *context)
{
    struct search *search = context;
    if (module->position < search->first_position || module->start == module_self()->start)
        return false;
    size_t exported = 0;
    size_t defined = 0;
    for (int id = 0; id < OPENCL_FUNCTION_COUNT; id++) {
        void *address = module_symbol(module, opencl_functions[id].call.name).address;
        exported += opencl_functions[id].is_exported;
        defined += address != NULL;
        if (!search->defined[id])
            search->defined[id] = address;
    }
    return defined > exported / 3;
}

/* That of a library which has been unloaded, or a new one. NULL when out of memory. */
static struct library *unused_record(void)
{
    struct module module;
    for (struct library *known = libraries; known; known = known->next) {
        if (!module_at(known->start, &module))
            return known;
    }
    struct library *fresh = calloc(1, sizeof *fresh);
    if (fresh) {
        fresh->next = libraries;
        libraries = fresh;
    }
    return fresh;
}

static const struct library *library_in(const struct module *module)
{
    unsigned epoch = modules_epoch;
    module_self(); /* found now, as it cannot be during a search */
    SCOPED_LOCK(LOCK_LIBRARIES);
    for (struct library *known = libraries; known; known = known->next) {
        if (known->start == module->start && known->epoch == epoch)
            return known;
    }
    struct search search = {.first_position = module->position};
    modules_search(add_definitions, &search);
    struct library *library = libraries;
    while (library && memcmp(library->defined, search.defined, sizeof search.defined) != 0)
        library = library->next;
    if (!library) {
        library = unused_record();
        if (!library)
            return NULL;
        library_define(library, module->start, search.defined);
    }
    if (library->start == module->start)
        library->epoch = epoch;
    return library;
}

bool opencl_describe(struct binding *binding, const char *name)
{
    binding->api = API_OPENCL;
    binding->row = opencl_function_named(name);
    binding->call = (struct trace_call){.api = "opencl"};
    memcpy(binding->call.name, name, strnlen(name, sizeof binding->call.name - 1));
    if (!binding->real)
        binding->library = no_library();
    else if (!binding->library && binding->module.start)
        binding->library = library_in(&binding->module);
    return binding->library != NULL;
}

void *opencl_wrap(const char *name, void *real, const struct library *library,
                  wrapper_table wrappers)
{
    if (!real || module_holds(module_self(), (uintptr_t)real))
        return real;
    struct binding model = binding_to(real);
    model.library = library;
    if (!opencl_describe(&model, name))
        return real;
    return stub_for(&model, wrappers[model.row == NO_ROW ? UNLISTED_WRAPPER : model.row]);
}

bool opencl_is_variable(const void *symbol)
{
    struct module module;
    return module_at((uintptr_t)symbol, &module) && !module_has_code_at(&module, (uintptr_t)symbol);
}

void *opencl_target(const struct binding *binding)
{
    const struct library *library = binding->library;
    bool is_librarys_own =
        library && binding->row != NO_ROW && library->defined[binding->row] == binding->real;
    return is_librarys_own ? library->real[binding->row] : binding->real;
}
