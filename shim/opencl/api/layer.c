/*
 * The shim as a standard OpenCL layer, for OPENCL_LAYERS=libgpushim.so.
 *
 * An ICD Loader opens the library, and gives it the table of functions that lies beneath it. It
 * gets back a table of spare stubs, each bound to one of those functions. So a call takes the same
 * wrapper as under LD_PRELOAD, and each loader of a process has its own stubs. The shim's own calls
 * go to the table beneath, where the layers above do not see them.
 *
 * Invariants:
 * - A call counts once. If the shim is preloaded as well, its exports leave the call to the layer
 *   (layered_calls.c). The one call that makes the loader start comes to the layer as a call inside
 * a call.
 * - One copy of the library does the work of a process, even if two were named by their paths.
 * - Neither table is read past the loader's count, and an empty slot stays empty.
 * - These exports, when they are preloaded, never take the place of another layer's.
 */
#include "base/version.h"
#include "intercept/linker.h"
#include "opencl/api/wrappers.h"
#include "opencl/driver/layers.h"
#include "opencl/state/unseen.h"
#include "policy/containment.h"
#include "runtime/host.h"
#include "runtime/symbols.h"

/* From cl_layer.h, which older sets of headers lack. */
enum {
    LAYER_API_VERSION = 0x4240,
    LAYER_NAME = 0x4241,
    LAYER_API_VERSION_100 = 100,
};

/* A dispatch table is an array of functions. */
EXPORTED cl_int clGetLayerInfo(cl_uint name, size_t room, void *value, size_t *size);
EXPORTED cl_int clInitLayer(cl_uint count, void *const *beneath, cl_uint *our_count,
                            void *const **ours);
EXPORTED cl_int clInitLayerWithProperties(cl_uint count, void *const *beneath, cl_uint *our_count,
                                          void *const **ours, const cl_ulong *properties);
/* For a second copy of the library. Its parameters must stay as they are in later releases. */
EXPORTED cl_int gpushim_join_loader(uintptr_t loader, cl_uint count, void *const *beneath,
                                    cl_uint *our_count, void *const **ours);

static const struct slot {
    int id;
    size_t number;
} slots[] = {
#define SINCE(name, version, slot) {ID_##name, slot},
#include "opencl/driver/versions.def"
#undef SINCE
    {ID_clGetGLContextInfoKHR, 74}, /* it has no row, as it takes no handle */
};

cl_int gpushim_join_loader(uintptr_t loader, cl_uint count, void *const *beneath,
                           cl_uint *our_count, void *const **ours)
{
    if (!beneath || !our_count || !ours)
        return CL_INVALID_VALUE;
    void *defined[OPENCL_FUNCTION_COUNT] = {0};
    for (const struct slot *slot = slots; slot < slots + COUNT_OF(slots); slot++) {
        defined[slot->id] = slot->number < count ? beneath[slot->number] : NULL;
        if (module_holds(module_self(), (uintptr_t)defined[slot->id]))
            return CL_INVALID_OPERATION; /* this loader has the shim already */
    }
    struct module module;
    struct layer *layer = module_at(loader, &module) ? layers_add(&module, defined) : NULL;
    if (!layer)
        return CL_OUT_OF_HOST_MEMORY;
    for (const struct slot *slot = slots; slot < slots + COUNT_OF(slots); slot++)
        layer->table[slot->number] = opencl_wrap_slot(slot->id, &layer->beneath);
    containment_note_layer();
    unseen_meet_drivers(&layer->beneath);
    *our_count = MIN(count, DISPATCH_SLOTS);
    *ours = layer->table;
    return CL_SUCCESS;
}

/* A loader asks a layer for its version just before it starts it. */
static PER_THREAD bool is_being_started;

static cl_int start(uintptr_t loader, cl_uint count, void *const *beneath, cl_uint *our_count,
                    void *const **ours)
{
    KEEP_ERRNO;
    SCOPED_UNINTERRUPTED;
    is_being_started = false;
    __typeof__(&gpushim_join_loader) in_first_copy = modules_symbol("gpushim_join_loader").address;
    return in_first_copy(loader, count, beneath, our_count, ours);
}

struct other_layer {
    const char *name;
    uintptr_t caller;
    void *function;
};

/* The caller's own function, or else that of the layer which was loaded last. */
static bool note_other_layer(const struct module *module, void *context)
{
    struct other_layer *other = context;
    void *function = module_symbol(module, other->name).address;
    if (!function || module_symbol(module, "gpushim_join_loader").address)
        return false;
    other->function = function;
    return module_holds(module, other->caller);
}

/*
 * Many layers call one of their entry points from another. The dynamic linker sends that call to a
 * preloaded library first. This gives the function that was meant, or NULL if it is ours.
 */
static void *meant_instead(const char *name, uintptr_t caller, bool may_be_a_jump)
{
    struct other_layer other = {name, caller, NULL};
    if (!linker_shim_is_preloaded())
        return NULL;
    bool is_callers = modules_search(note_other_layer, &other);
    return is_callers || may_be_a_jump ? other.function : NULL;
}

#define CALLER ((uintptr_t)__builtin_return_address(0))

cl_int clInitLayer(cl_uint count, void *const *beneath, cl_uint *our_count, void *const **ours)
{
    __typeof__(&clInitLayer) other = meant_instead(__func__, CALLER, !is_being_started);
    return other ? other(count, beneath, our_count, ours)
                 : start(CALLER, count, beneath, our_count, ours);
}

/* No property has been defined. There is no clDeinitLayer: the shim ends with the process. */
cl_int clInitLayerWithProperties(cl_uint count, void *const *beneath, cl_uint *our_count,
                                 void *const **ours, const cl_ulong *properties)
{
    __typeof__(&clInitLayerWithProperties) other =
        meant_instead(__func__, CALLER, !is_being_started);
    return other ? other(count, beneath, our_count, ours, properties)
                 : start(CALLER, count, beneath, our_count, ours);
}

cl_int clGetLayerInfo(cl_uint name, size_t room, void *value, size_t *size)
{
    static const cl_uint version = LAYER_API_VERSION_100;
    static const char title[] = "gpushim " GPUSHIM_VERSION;
    __typeof__(&clGetLayerInfo) other = meant_instead(__func__, CALLER, false);
    if (other)
        return other(name, room, value, size);
    bool is_version = name == LAYER_API_VERSION;
    size_t needed = is_version ? sizeof version : sizeof title;
    if ((!is_version && name != LAYER_NAME) || (value && room < needed))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, is_version ? (const void *)&version : title, needed);
    if (size)
        *size = needed;
    is_being_started |= is_version;
    return CL_SUCCESS;
}
