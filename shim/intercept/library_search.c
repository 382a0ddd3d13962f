#include "intercept/library_search.h"

#include "base/text.h"
#include "intercept/linker.h"
#include "runtime/modules.h"

#include <dlfcn.h>
#include <unistd.h>

/* With RTLD_NOLOAD, glibc still searches, and it is an error only if there is no such file. */
bool library_is_installed(const char *name)
{
    dlerror();
    void *handle = linker_next_dlopen()(name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        linker_next_dlclose(handle);
    return handle || !dlerror();
}

static bool is_absent(const char *path)
{
    return access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

/* The list has the module's RPATH and RUNPATH, with $ORIGIN expanded. Other C libraries have none.
 */
static bool is_absent_from_folders_of(void *module, const char *name)
{
#ifdef __GLIBC__
    Dl_serinfo sizes;
    SCOPED_TEXT(room);
    if (dlinfo(module, RTLD_DI_SERINFOSIZE, &sizes) != 0 || !text_extend(&room, sizes.dls_size))
        return false;
    Dl_serinfo *list = (void *)room.data;
    list->dls_size = sizes.dls_size;
    list->dls_cnt = sizes.dls_cnt;
    bool is_missing = dlinfo(module, RTLD_DI_SERINFO, list) == 0;
    const Dl_serpath *folders = list->dls_serpath;
    for (unsigned i = 0; is_missing && i < list->dls_cnt; i++) {
        SCOPED_TEXT(path);
        text_printf(&path, "%s/%s", folders[i].dls_name, name);
        is_missing = !path.failed && is_absent(path.data);
    }
    return is_missing;
#else
    (void)module;
    (void)name;
    return false;
#endif
}

static bool is_absent_from_folders_at(uintptr_t caller, const char *name)
{
    /* The dynamic linker takes generated code for the executable's. */
    struct module module;
    const char *path = module_at(caller, &module) && *module.path ? module.path : NULL;
    void *handle = linker_next_dlopen()(path, RTLD_LAZY | RTLD_NOLOAD);
    bool is_missing = handle && is_absent_from_folders_of(handle, name);
    if (handle)
        linker_next_dlclose(handle);
    return is_missing;
}

/*
 * The caller's folders come first. If the shim's own search found a library that is already loaded,
 * the dynamic linker would remember it under this name, and give it to the caller too.
 */
bool library_is_missing(const char *name, uintptr_t caller)
{
    return !strchr(name, '$') &&
           (strchr(name, '/') ? is_absent(name) : is_absent_from_folders_at(caller, name)) &&
           !library_is_installed(name);
}
