/*
 * A loader jumps through the dispatch table that is the first word of every ICD's objects, and
 * checks nothing. The table of an old driver is short, and that of a partial one has empty slots.
 * So a function is there only if the platform's version has it and its slot is filled.
 *
 * An object's platform is the one that shares its table. A library whose platforms are not ICDs has
 * handles that may not be pointers, and is judged by its version and its symbols.
 *
 * That is for the shim's own calls. The program's are changed only where they would be fatal, and
 * some drivers have working functions of a later version than the one that they state.
 *
 * Each thread remembers the last platform that it met, so this takes no lock.
 */
#include "opencl/driver/platforms.h"

#include "base/readable.h"
#include "opencl/driver/overrides.h"
#include "runtime/modules.h"

enum {
    MOST_PLATFORMS = 32,
    REMEMBERED_LIBRARIES = 4,
    UNSTATED_VERSION = 99,
};

struct platform {
    const struct library *library;
    unsigned epoch;
    void *const *dispatch; /* NULL unless it is an ICD */
    int version;
};

static void *const *dispatch_of(const void *handle)
{
    return *(void *const *const *)handle;
}

static bool is_icd(const struct library *library, cl_platform_id id)
{
    size_t size = 0;
    CL(library, clGetPlatformInfo)(id, CL_PLATFORM_ICD_SUFFIX_KHR, 0, NULL, &size);
    return size > 0 && memory_is_readable((uintptr_t)id, sizeof(void *)) &&
           memory_is_readable((uintptr_t)dispatch_of(id), sizeof(void *));
}

/* The answer has the form "OpenCL 1.2 anything". */
static int version_of(const struct library *library, cl_platform_id id)
{
    char text[512] = "";
    CL(library, clGetPlatformInfo)(id, CL_PLATFORM_VERSION, sizeof text - 1, text, NULL);
    const char *number = text + strlen("OpenCL ");
    if (!starts_with(text, "OpenCL ") || strspn(number, "0123456789.") < 3 || number[1] != '.')
        return UNSTATED_VERSION;
    return 10 * (number[0] - '0') + number[2] - '0';
}

/* Platforms that cannot be told apart get the lowest of their versions. */
RARE static struct platform find_platform(const struct library *library, const void *handle)
{
    struct platform found = {library, modules_epoch, NULL, UNSTATED_VERSION};
    cl_platform_id ids[MOST_PLATFORMS];
    cl_uint count = 0;
    if (CL(library, clGetPlatformIDs)(MOST_PLATFORMS, ids, &count) != CL_SUCCESS)
        return found;
    bool is_known = count == 0;
    for (size_t i = 0; i < MIN(count, MOST_PLATFORMS); i++) {
        if (is_icd(library, ids[i])) {
            found.dispatch = dispatch_of(handle);
            if (found.dispatch != dispatch_of(ids[i]))
                continue;
        }
        found.version = MIN(found.version, version_of(library, ids[i]));
        is_known = true;
    }
    if (!is_known)
        found.version = OPENCL_1_0;
    return found;
}

static struct platform platform_of(const struct library *library, const void *handle)
{
    static PER_THREAD struct platform last;
    if (last.library != library || last.epoch != modules_epoch ||
        (last.dispatch && last.dispatch != dispatch_of(handle)))
        last = find_platform(library, handle);
    return last;
}

const void *platform_identity(const struct library *library, const void *handle)
{
    const void *dispatch = platform_of(library, handle).dispatch;
    return dispatch ? dispatch : library;
}

void *platform_function(const struct library *library, const void *handle, int id, int version,
                        size_t slot)
{
    if (!handle)
        return override_that_fails(id);
    struct platform platform = platform_of(library, handle);
    bool is_there = version <= platform.version && (!platform.dispatch || platform.dispatch[slot]);
    return is_there ? library->real[id] : override_that_fails(id);
}

static const struct {
    int version; /* 0 if it has no slot */
    size_t slot;
} slots[OPENCL_FUNCTION_COUNT] = {
#define SINCE(name, version, slot) [ID_##name] = {version, slot},
#include "opencl/driver/versions.def"
#undef SINCE
};

int function_version(int id)
{
    return slots[id].version;
}

static bool holds(const struct library *library, const void *address)
{
    struct module module;
    return module_at((uintptr_t)address, &module) && module.start == library->start;
}

/*
 * A vendor's library holds its own table, and does not jump through it. A layer that leaves the
 * platforms to another library may have handles of its own, with no table at all.
 */
RARE static bool find_if_loader(const struct library *library)
{
    cl_platform_id id = NULL;
    if (library->is_beneath_layer || holds(library, library->defined[ID_clGetPlatformIDs]))
        CL(library, clGetPlatformIDs)(1, &id, NULL);
    return id && is_icd(library, id) && !holds(library, dispatch_of(id));
}

/* Calls take turns between libraries wherever another preload defines some of the functions. */
static PER_THREAD struct answer {
    const struct library *library;
    unsigned epoch;
    bool is_loader;
} answers[REMEMBERED_LIBRARIES];

RARE static bool add_answer(const struct library *library)
{
    static PER_THREAD size_t found;
    struct answer *answer = &answers[found++ % COUNT_OF(answers)];
    answer->library = NULL;
    answer->epoch = modules_epoch;
    answer->is_loader = find_if_loader(library);
    answer->library = library;
    return answer->is_loader;
}

static bool is_loader(const struct library *library)
{
    for (const struct answer *known = answers; known < answers + COUNT_OF(answers); known++) {
        if (known->library == library && known->epoch == modules_epoch)
            return known->is_loader;
    }
    return add_answer(library);
}

/* Past the end of a short table lies whatever the driver's linker put there. */
RARE static bool holds_code(void *const *slot)
{
    struct module module;
    return memory_is_readable((uintptr_t)slot, sizeof *slot) &&
           module_at((uintptr_t)*slot, &module) && module_has_code_at(&module, (uintptr_t)*slot);
}

static void *const *_Atomic last_filled[OPENCL_FUNCTION_COUNT];

RARE static bool later_slot_is_empty(const struct library *library, const void *handle, int id)
{
    void *const *slot = dispatch_of(handle) + slots[id].slot;
    bool is_stated = slots[id].version <= platform_of(library, handle).version;
    if (is_stated ? !*slot : !holds_code(slot))
        return true;
    last_filled[id] = slot;
    return false;
}

bool platform_slot_is_empty(const struct library *library, const void *handle, int id)
{
    if (!handle || !slots[id].version || !is_loader(library))
        return false;
    void *const *slot = dispatch_of(handle) + slots[id].slot;
    if (slots[id].version == OPENCL_1_0 || slot == last_filled[id])
        return !*slot;
    return later_slot_is_empty(library, handle, id);
}
