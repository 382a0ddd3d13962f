#include "cuda/bindings.h"

#include "cuda/hooks.h"
#include "intercept/routes.h"
#include "runtime/locks.h"
#include "runtime/log.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    KIND_NONE = KIND_COUNT,
    MAX_NAMED_STUBS = 1280,
};

#define HOOK(name, since, hook, kind) {#name, since, KIND_##kind, cuda_##hook},
#define RUNTIME(name, hook, kind) HOOK(cuda##name, 0, hook, kind) HOOK(hip##name, 0, hook, kind)
static const struct hook_row rows[] = {
#include "cuda/functions.def"
};

/* Where one module's calls to a named stub go. Two modules may each have their own runtime. */
struct use {
    struct use *next;
    uintptr_t start;
    uintptr_t end;
    _Atomic unsigned epoch;
    const struct binding *_Atomic binding;
};

static const struct binding *_Atomic spares[CUDA_SPARE_STUBS];
static struct use *_Atomic uses[MAX_NAMED_STUBS];
static const struct binding *_Atomic of_driver;
static _Atomic unsigned driver_epoch;

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
    return length > strlen(suffix) &&
           strncmp(name + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static size_t length_without_stream(const char *name)
{
    size_t length = strlen(name);
    return has_suffix(name, length, "_ptsz") || has_suffix(name, length, "_ptds") ? length - 5
                                                                                  : length;
}

static size_t length_without_variant(const char *name)
{
    size_t length = length_without_stream(name);
    return length > 3 && has_suffix(name, length - 1, "_v") ? length - 3 : length;
}

static bool is_variant_of(const struct hook_row *row, const char *name)
{
    size_t length = length_without_variant(name);
    return strncmp(row->name, name, length) == 0 && length_without_variant(row->name) == length;
}

bool cuda_has_hook(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (is_variant_of(&rows[i], name))
            return true;
    }
    return false;
}

static const struct hook_row *row_named(const char *name)
{
    size_t length = length_without_stream(name);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strncmp(rows[i].name, name, length) == 0 && !rows[i].name[length])
            return &rows[i];
    }
    return NULL;
}

static enum layer layer_of(const char *name)
{
    if (starts_with(name, "hip") || starts_with(name, "nvrtc"))
        return name[0] == 'h' ? LAYER_HIP : LAYER_NVRTC;
    return starts_with(name, "cuda") || name[0] == '_' ? LAYER_RUNTIME : LAYER_DRIVER;
}

static bool describe(struct binding *binding, const char *name, const struct hook_row *row,
                     void *real)
{
    *binding = (struct binding){
        .real = real,
        .row = row,
        .layer = layer_of(name),
        .is_per_thread = name[length_without_stream(name)] != '\0',
        .is_silent = name[0] == '_' && !strstr(name, "Launch"),
    };
    name += strspn(name, "_");
    snprintf(binding->call.api, sizeof binding->call.api,
             binding->layer == LAYER_HIP ? "hip" : "cuda");
    memcpy(binding->call.name, name,
           MIN(length_without_variant(name), sizeof binding->call.name - 1));
    return real && module_at((uintptr_t)real, &binding->module);
}

static bool are_alike(const struct binding *a, const struct binding *b)
{
    return a && a->real == b->real && a->row == b->row && a->is_per_thread == b->is_per_thread &&
           a->module.headers == b->module.headers && a->module.path == b->module.path &&
           strcmp(a->call.name, b->call.name) == 0;
}

static const struct binding *keep(const struct binding *model)
{
    struct binding *binding = malloc(sizeof *binding);
    if (binding)
        *binding = *model;
    if (binding && binding->layer == LAYER_DRIVER)
        of_driver = binding;
    return binding;
}

static bool is_loaded(const struct binding *binding)
{
    struct module module;
    return module_at((uintptr_t)binding->real, &module) && module.start == binding->module.start &&
           module.end == binding->module.end;
}

bool cuda_find_driver(struct module *driver)
{
    const struct binding *binding = of_driver;
    unsigned epoch = modules_epoch;
    if (!binding || (driver_epoch != epoch && !is_loaded(binding)))
        return false;
    driver_epoch = epoch;
    *driver = binding->module;
    return true;
}

static size_t find_spare(const struct binding *model)
{
    size_t slot = 0;
    while (slot < CUDA_SPARE_STUBS && spares[slot] && !are_alike(spares[slot], model))
        slot++;
    if (slot < CUDA_SPARE_STUBS)
        return slot;
    for (slot = 0; slot < CUDA_SPARE_STUBS && is_loaded(spares[slot]);)
        slot++;
    return slot;
}

static void *bind_spare(const struct binding *model)
{
    static bool warned;
    SCOPED_LOCK(LOCK_ROUTES);
    size_t slot = find_spare(model);
    /* The last few are kept for functions with hooks, without which leaks would be wrong. */
    bool has_room = slot < CUDA_SPARE_STUBS - (model->row ? 0 : COUNT_OF(rows) / 2);
    const struct binding *binding = has_room ? spares[slot] : NULL;
    if (has_room && !are_alike(binding, model) && (binding = keep(model)))
        spares[slot] = binding;
    if (binding)
        return (void *)(cuda_stubs + slot * CUDA_STUB_SIZE);
    if (model->row && !warned)
        log_line("cannot watch one more implementation of %s. Its calls pass by unseen.",
                 model->call.name);
    warned |= model->row != NULL;
    return model->real;
}

/* Other libraries have names like the driver's, and the driver's private tables are not calls. */
static void *wrap(const char *name, const struct hook_row *row, bool is_per_thread, void *real)
{
    struct binding model;
    if ((!row && cuda_has_hook(name)) || !describe(&model, name, row, real) ||
        model.module.start == module_self()->start || strstr(name, "ExportTable") ||
        strstr(name, "GetError"))
        return real;
    if (model.layer == LAYER_DRIVER ? !module_symbol(&model.module, "cuInit").address
                                    : !module_symbol(module_self(), name).address)
        return real;
    model.is_per_thread |= is_per_thread;
    return bind_spare(&model);
}

/* No string functions: a sanitizer calls dlsym() before its own are ready. */
UNSANITIZED bool cuda_claims(const char *name)
{
    static const char prefixes[][8] = {"cu", "hip", "__cuda", "nvrtc"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t same = 0;
        while (prefixes[i][same] && prefixes[i][same] == name[same])
            same++;
        if (!prefixes[i][same] && ((name[same] >= 'A' && name[same] <= 'Z') ||
                                   (name[same] == 'd' && name[same + 1] == 'a')))
            return true;
    }
    return false;
}

void *cuda_wrap_symbol(const char *name, void *real)
{
    return wrap(name, row_named(name), false, real);
}

void *cuda_wrap_versioned(const char *name, int version, bool is_per_thread, void *real)
{
    const struct hook_row *newest = NULL;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].since <= version && is_variant_of(&rows[i], name))
            newest = &rows[i];
    }
    return wrap(name, newest, is_per_thread, real);
}

static const struct binding *resolve_use(size_t number, uintptr_t stub, uintptr_t caller,
                                         struct binding *room)
{
    KEEP_ERRNO;
    unsigned epoch = modules_epoch;
    struct module from;
    if (!module_at(caller, &from))
        from = (struct module){.start = caller / 4096 * 4096, .end = caller / 4096 * 4096 + 4096};
    const char *name = module_name_at(module_self(), stub);
    if (!describe(room, name, row_named(name), route_definition(name, caller, NULL)))
        return NULL;

    SCOPED_LOCK(LOCK_ROUTES);
    struct use *use = uses[number];
    while (use && !(use->start == from.start && use->end == from.end))
        use = use->next;
    const struct binding *binding =
        use && are_alike(use->binding, room) ? use->binding : keep(room);
    if (!binding)
        return room;
    if (use) {
        use->binding = binding;
        use->epoch = epoch;
    } else if ((use = malloc(sizeof *use))) {
        *use = (struct use){uses[number], from.start, from.end, epoch, binding};
        uses[number] = use;
    }
    return binding;
}

const struct binding *binding_of_stub(uintptr_t stub, uintptr_t caller, struct binding *room)
{
    size_t number = (stub - (uintptr_t)cuda_stubs) / CUDA_STUB_SIZE;
    if (number < CUDA_SPARE_STUBS)
        return spares[number];
    number -= CUDA_SPARE_STUBS;
    for (const struct use *use = uses[number]; use; use = use->next) {
        if (caller >= use->start && caller < use->end && use->epoch == modules_epoch)
            return use->binding;
    }
    return resolve_use(number, stub, caller, room);
}
