#include "opencl/api/extensions.h"

#include "opencl/state/setters.h"
#include "policy/containment.h"

UNSANITIZED bool opencl_claims(const char *name)
{
    return name[0] == 'c' && name[1] == 'l' &&
           (opencl_function_named(name) != NO_ROW || opencl_is_setter(name) ||
            opencl_is_extension(name));
}

void *wrap_claimed(const char *name, void *real, const struct library *library,
                   wrapper_table wrappers)
{
    if (opencl_is_variable(real))
        return real;
    void *wrapped = opencl_wrap(name, real, library, wrappers);
    bool is_wrapped = module_holds(module_self(), (uintptr_t)wrapped);
    if (real && (!is_wrapped || opencl_function_named(name) == NO_ROW))
        containment_note_unwrapped(name);
    if (!is_wrapped) {
        cl_has_unseen_objects = true;
        setters_note_unwrapped(name);
    }
    return wrapped;
}

void *extension_wrap(const struct cl_call *call, const char *name, void *real)
{
    if (!real || starts_with(name, "clIcd"))
        return real;
    const struct library *library = call->base.binding->library;
    int id = opencl_function_named(name);
    /* A driver that takes the address of its own exported function is given ours. */
    if (id != NO_ROW && module_holds(module_self(), (uintptr_t)real))
        real = library->real[id];
    return wrap_claimed(name, real, library, call->wrappers);
}
