/*
 * Calls each function of the table once, with zeros, and prints the names of those that failed.
 * Usage: every_call LIBRARY ROUTE [VALUE_OF_EVERY_HANDLE]
 */
#include "apps/support.h"
#include "opencl/driver/parameters.h"

#include <dlfcn.h>

static void *library;
static uintptr_t handle;

static void *look_up(const char *route, const char *name)
{
    __typeof__(&clGetExtensionFunctionAddress) through_opencl =
        dlsym(library, "clGetExtensionFunctionAddress");
    if (strcmp(route, "extension") == 0)
        return through_opencl(name);
    return dlsym(strcmp(route, "default") == 0 ? RTLD_DEFAULT : library, name);
}

static bool is_handle(const char *role)
{
    return !strcmp(role, "ID") || !strcmp(role, "HANDLE") || !strcmp(role, "MEMORY") ||
           !strcmp(role, "RELEASED");
}

/* clang-format off */
#define ZERO(role, type, name) \
    type name = 0; \
    if (is_handle(#role)) \
        name = (type)handle;
#define FAILS_STATUS(call) (call != CL_SUCCESS)
#define FAILS_OBJECT(call) (call == NULL)
#define FAILS_POINTER(call) (call, false)
#define FAILS_NOTHING(call) (call, false)
#define API(name, linkage, shape, type, hook, ...) \
    static void try_##name(const char *route) \
    { \
        FOR_PARAMETERS(ZERO, ##__VA_ARGS__) \
        __typeof__(&name) function = look_up(route, #name); \
        REQUIRE(function); \
        if (FAILS_##shape(function(ARGUMENTS(__VA_ARGS__)))) \
            puts(#name); \
    }
#include "opencl/driver/api.def"
#undef API
/* clang-format on */

int main(int count, char **arguments)
{
    REQUIRE(count >= 3);
    handle = count > 3 ? strtoul(arguments[3], NULL, 10) : 0;
    const char *route = arguments[2];
    library =
        dlopen(arguments[1], RTLD_NOW | (strcmp(route, "default") == 0 ? RTLD_GLOBAL : RTLD_LOCAL));
    REQUIRE(library);
#define API(name, ...) try_##name(route);
#include "opencl/driver/api.def"
    return 0;
}
