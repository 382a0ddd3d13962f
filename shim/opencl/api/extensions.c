/* Functions that programs look up, through dlsym() or OpenCL itself. */
#include "intercept/libraries.h"
#include "opencl/api/hooks.h"
#include "opencl/state/setters.h"
#include "runtime/log.h"
#include "runtime/modules.h"

UNSANITIZED bool opencl_claims(const char *name)
{
    return name[0] == 'c' && name[1] == 'l' &&
           (api_find(&opencl_api, name) < opencl_api.count || setter_is_named(name));
}

/* `name` is in api.def, or is a setter. `base` is as for library_bind(). */
static void *wrap_claimed(const char *name, void *real, const struct library *base)
{
    size_t function = api_find(&opencl_api, name);
    if (function == opencl_api.count)
        return setter_wrap_unknown(real);
    void *bound = library_bind(&opencl_api, function, real, base);
    return setter_is_named(name) ? setter_check_wrapped(bound) : bound;
}

void *opencl_wrap_symbol(const char *name, void *real)
{
    return wrap_claimed(name, real, NULL);
}

static void *wrap(const struct cl_call *call, const char *name, void *real)
{
    if (!real)
        return NULL;
    size_t function = api_find(&opencl_api, name);
    /* A driver that takes the address of its own exported function is given ours. */
    if (function < opencl_api.count && module_holds(module_self(), (uintptr_t)real))
        real = call->base.library->real[function];
    if (opencl_claims(name))
        return wrap_claimed(name, real, call->base.library);

    log_detail("calls to the extension function %s are not seen.", name);
    if (starts_with(name, "clCreate") || starts_with(name, "clEnqueue") ||
        starts_with(name, "clImport"))
        cl_has_unseen_objects = true;
    return real;
}

void *cl_get_extension(struct cl_call *call, const char *name)
{
    return wrap(call, name, CALL_DRIVER(call, clGetExtensionFunctionAddress, name));
}

void *cl_get_platform_extension(struct cl_call *call, cl_platform_id platform, const char *name)
{
    return wrap(call, name,
                CALL_DRIVER(call, clGetExtensionFunctionAddressForPlatform, platform, name));
}
