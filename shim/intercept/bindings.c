#include "intercept/bindings.h"

#include "runtime/locks.h"

#include <stdlib.h>

struct kept {
    struct kept *next;
    struct binding binding;
};

static struct kept *all_kept;
static const struct binding *_Atomic latest[API_COUNT];

struct binding binding_to(void *real)
{
    struct module module;
    if (!real || !module_at((uintptr_t)real, &module))
        module = (struct module){0};
    module.path = ""; /* a library that is loaded again at its old address has its path elsewhere */
    return (struct binding){.real = real, .module = module, .row = NO_ROW};
}

static bool are_equal(const struct binding *a, const struct binding *b)
{
    return a->real == b->real && a->module.headers == b->module.headers &&
           a->module.end == b->module.end && a->row == b->row && a->traits == b->traits &&
           a->library == b->library && strcmp(a->call.name, b->call.name) == 0;
}

const struct binding *binding_keep(const struct binding *model)
{
    SCOPED_LOCK(LOCK_BINDINGS);
    struct kept *kept = all_kept;
    while (kept && !are_equal(&kept->binding, model))
        kept = kept->next;
    if (!kept) {
        kept = malloc(sizeof *kept);
        if (!kept)
            return NULL;
        *kept = (struct kept){all_kept, *model};
        all_kept = kept;
    }
    latest[model->api] = &kept->binding;
    return &kept->binding;
}

const struct binding *binding_latest(enum api api)
{
    return latest[api];
}

bool binding_is_loaded(const struct binding *binding)
{
    struct module module;
    return module_at((uintptr_t)binding->real, &module) && module.start == binding->module.start &&
           module.end == binding->module.end;
}
