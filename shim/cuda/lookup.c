/* cuGetProcAddress(), through which a runtime gets nearly all of the driver's functions. */
#include "cuda/hooks.h"

/* A release that we do not know may mean a variant that we do not know. The driver can tell us. */
static bool is_known_variant(const struct cuda_call *call, void *given)
{
    void *known = NULL;
    int found;
    const word *asked = call->arguments.words;
    struct cuda_call again = *call;
    again.arguments.words[1] = (word)&known;
    again.arguments.words[2] = NEWEST_KNOWN_CUDA;
    /* The last parameter comes after the 64-bit flags, which take an even pair on 32 bits. */
    size_t last = sizeof(word) == 8 ? 4 : 6;
    again.arguments.words[last] = asked[last] ? (word)&found : 0;
    return cuda_proceed(&again) == GPU_SUCCESS && known == given;
}

int cuda_look_up(const char *name, void **function, int version, uint64_t flags)
{
    struct cuda_call *call = cuda_current;
    int status = cuda_proceed(call);
    if (status != GPU_SUCCESS || !*function)
        return status;
    bool is_known =
        version <= NEWEST_KNOWN_CUDA || !cuda_has_hook(name) || is_known_variant(call, *function);
    /* A driver that takes the address of its own exported function is given our stub. */
    if (module_holds(module_self(), (uintptr_t)*function))
        *function = module_symbol(&call->binding->module,
                                  module_name_at(module_self(), (uintptr_t)*function))
                        .address;
    if (is_known)
        *function = cuda_wrap_versioned(name, version, flags & LOOKUP_PER_THREAD, *function);
    return status;
}
