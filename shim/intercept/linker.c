#include "intercept/linker.h"

#include "runtime/symbols.h"

#include <dlfcn.h>

/* A symbol that only the C library has, and that no tool hooks. */
#ifdef __GLIBC__
#define LIBC_MARK "gnu_get_libc_version"
#else
#define LIBC_MARK "_dl_debug_addr"
#endif

static struct module libc_module(void)
{
    struct module libc;
    module_at((uintptr_t)modules_symbol(LIBC_MARK).address, &libc);
    return libc;
}

bool linker_shim_is_preloaded(void)
{
    static _Atomic size_t libc_position;
    if (!libc_position)
        libc_position = libc_module().position;
    return module_self()->position < libc_position;
}

/* The modules up to this position have had their turn by the time that a call comes to the shim. */
static size_t last_before_shim(void)
{
    return linker_shim_is_preloaded() ? module_self()->position : 0;
}

#ifdef __GLIBC__

/* The oldest version of dlsym(), which every glibc for the architecture has. */
#if defined(__x86_64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.17"
#elif defined(__arm__)
#define FIRST_DLSYM_VERSION "GLIBC_2.4"
#endif

UNSANITIZED static void *find_in_libc(const char *name)
{
    /* The volatile forbids a tail call, after which "next" would be relative to our caller. */
    void *volatile found = dlvsym(RTLD_NEXT, name, FIRST_DLSYM_VERSION);
    return found;
}

#else

/* musl has no dlvsym(). */
static void *find_in_libc(const char *name)
{
    struct module libc = libc_module();
    return module_symbol(&libc, name).address;
}

#endif

UNSANITIZED static dlsym_function *libc_dlsym(void)
{
    static dlsym_function *_Atomic libc;
    if (!libc)
        libc = (dlsym_function *)find_in_libc("dlsym");
    return libc;
}

/* Not through another library's hook, which would make "next" relative to itself. */
UNSANITIZED static void *find_after_shim(const char *name)
{
    /* The volatile forbids a tail call, which would do the same. */
    void *volatile found = libc_dlsym()(RTLD_NEXT, name);
    return found;
}

/* To musl, nothing comes after a library that was opened last. */
UNSANITIZED void *linker_next_function(const char *name)
{
    void *found = find_after_shim(name);
    return found ? found : find_in_libc(name);
}

UNSANITIZED dlsym_function *linker_next_dlsym(void)
{
    static dlsym_function *_Atomic next;
    if (!next)
        next = (dlsym_function *)linker_next_function("dlsym");
    return next;
}

UNSANITIZED dlopen_function *linker_next_dlopen(void)
{
    static dlopen_function *_Atomic next;
    if (!next)
        next = (dlopen_function *)linker_next_function("dlopen");
    return next;
}

int linker_next_dlclose(void *handle)
{
    static int (*_Atomic next)(void *);
    if (!next)
        next = (int (*)(void *))linker_next_function("dlclose");
    return next(handle);
}

/* A plugin loaded with RTLD_LOCAL also sees the libraries that it was linked with. */
static void *find_in_dependencies(const char *name, uintptr_t caller)
{
    struct module module;
    if (!module_at(caller, &module) || module.position <= last_before_shim())
        return NULL;
    void *handle = linker_next_dlopen()(module.path, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *found = libc_dlsym()(handle, name);
    linker_next_dlclose(handle);
    return found;
}

void *linker_look_up(const char *name, uintptr_t caller)
{
    void *found = find_after_shim(name);
    if (!found)
        found = find_in_dependencies(name, caller);
    return found ? found : find_after_shim(name); /* which leaves the right dlerror() */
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
    if (!address || address == found->ignored || module->position <= found->after ||
        module->start == module_self()->start)
        return false;
    if (found->count++ == 0)
        found->first = address;
    if (module->start == found->caller.start)
        found->callers_own = address;
    if (!found->by_version && module_needs_versions_of(&found->caller, module))
        found->by_version = address;
    return false;
}

void *linker_definition(const char *name, uintptr_t caller)
{
    struct definitions found = {.name = name, .after = last_before_shim()};
    if (!module_at(caller, &found.caller))
        found.caller = (struct module){0};
    modules_search(note_definition, &found);
    if (found.callers_own)
        return found.callers_own;
    if (found.count < 2)
        return found.first;
    /* Only the dynamic linker knows the scopes, but asking it costs the program its dlerror(). */
    void *in_scope = linker_look_up(name, caller);
    struct module module;
    if (!in_scope || !module_at((uintptr_t)in_scope, &module))
        return found.by_version ? found.by_version : found.first;
    /* It ignores versions, which are what keeps two CUDA runtimes in one process apart. */
    bool is_other_version =
        module_has_versions(&module) && !module_needs_versions_of(&found.caller, &module);
    return found.by_version && is_other_version ? found.by_version : in_scope;
}

void *linker_other_definition(const char *name, const void *ignored)
{
    struct definitions found = {.name = name, .ignored = ignored, .after = last_before_shim()};
    modules_search(note_definition, &found);
    return found.first;
}
