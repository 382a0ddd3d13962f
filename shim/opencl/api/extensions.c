#include "opencl/api/extensions.h"

#include "opencl/state/setters.h"
#include "runtime/log.h"

UNSANITIZED bool opencl_claims(const char *name)
{
    return name[0] == 'c' && name[1] == 'l' &&
           (opencl_function_named(name) != NO_ROW || setter_is_named(name));
}

void *wrap_claimed(const char *name, void *real, const struct library *library,
                   wrapper_table wrappers)
{
    if (opencl_function_named(name) == NO_ROW)
        return setter_wrap_unknown(real);
    void *wrapped = opencl_wrap(name, real, library, wrappers);
    return setter_is_named(name) ? setter_check_wrapped(wrapped) : wrapped;
}

void *extension_wrap(const struct cl_call *call, const char *name, void *real)
{
    if (!real)
        return NULL;
    const struct library *library = call->base.binding->library;
    int id = opencl_function_named(name);
    /* A driver that takes the address of its own exported function is given ours. */
    if (id != NO_ROW && module_holds(module_self(), (uintptr_t)real))
        real = library->real[id];
    if (opencl_claims(name))
        return wrap_claimed(name, real, library, call->wrappers);

    log_detail("calls to the extension function %s are not seen.", name);
    /* Nothing but its name says what an unknown function does. */
    if (starts_with(name, "clCreate") || starts_with(name, "clEnqueue") ||
        starts_with(name, "clImport"))
        cl_has_unseen_objects = true;
    return real;
}
