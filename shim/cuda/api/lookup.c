/* A runtime gets nearly all of the driver's functions through cuGetProcAddress(). */
#include "cuda/api/handlers.h"
#include "runtime/symbols.h"

/* Other libraries have names like these. A driver is known by cuInit(), the rest by our exports. */
static bool is_gpu_function(const struct binding *model, const char *name)
{
    if (!model->module.start || model->module.start == module_self()->start)
        return false;
    if (model->api == API_CUDA_DRIVER)
        return module_symbol(&model->module, "cuInit").address;
    return module_symbol(module_self(), name).address;
}

void *cuda_wrap(const struct binding *model, const char *name, void *hook)
{
    bool is_unknown_variant = model->row == NO_ROW && cuda_has_rows(name);
    if (is_unknown_variant || (model->traits & TRAIT_NEVER_WRAPPED) ||
        !is_gpu_function(model, name))
        return model->real;
    return stub_for(model, hook);
}

/* A release that we do not know may mean a variant that we do not know. The driver can tell us. */
static bool is_known_variant(const struct cuda_call *call, const char *name, uint64_t flags,
                             const void *given)
{
    void *known = NULL;
    int found;
    if (DRIVER(call, cuGetProcAddress_v2, name, &known, NEWEST_KNOWN_CUDA, flags, &found) ==
        GPU_NOT_SUPPORTED)
        DRIVER(call, cuGetProcAddress, name, &known, NEWEST_KNOWN_CUDA, flags);
    return known == given;
}

int cuda_look_up(struct cuda_call *call, const char *name, void **function, int version,
                 uint64_t flags, void *(*hook_of_row)(int row))
{
    int status = cuda_proceed(call);
    if (status != GPU_SUCCESS || !*function)
        return status;
    bool is_known = version <= NEWEST_KNOWN_CUDA || !cuda_has_rows(name) ||
                    is_known_variant(call, name, flags, *function);
    /* A driver that takes the address of its own exported function is given our stub. */
    if (module_holds(module_self(), (uintptr_t)*function))
        *function = module_symbol(&call->base.binding->module,
                                  module_name_at(module_self(), (uintptr_t)*function))
                        .address;
    if (!is_known)
        return status;
    struct binding model = binding_to(*function);
    cuda_describe(&model, name);
    model.row = cuda_row_at_version(name, version);
    if (flags & LOOKUP_PER_THREAD)
        model.traits |= TRAIT_PER_THREAD;
    *function = cuda_wrap(&model, name, hook_of_row(model.row));
    return status;
}
