#include "opencl/driver/functions.h"

#include "intercept/stubs.h"

_Static_assert(OPENCL_FUNCTION_COUNT <= RESERVED_STUBS / 2, "OpenCL's share of the reserved stubs");

#define API(function, ...)                                                 \
    _Static_assert(sizeof #function <= sizeof opencl_functions->call.name, \
                   "the name fits in the trace");
#include "opencl/driver/api.def"
#undef API

const struct opencl_function opencl_functions[] = {
#define IS_EXPORTED_CORE true
#define IS_EXPORTED_EXTENSION false
#define API(name, linkage, ...) {{"opencl", #name}, IS_EXPORTED_##linkage},
#include "opencl/driver/api.def"
#undef API
};

/* No strcmp(): a sanitizer calls dlsym() before its own string functions work. */
UNSANITIZED int opencl_function_named(const char *name)
{
    for (int id = 0; id < OPENCL_FUNCTION_COUNT; id++) {
        const char *known = opencl_functions[id].call.name;
        size_t same = 0;
        while (known[same] && known[same] == name[same])
            same++;
        if (known[same] == name[same])
            return id;
    }
    return NO_ROW;
}

/* The rest of `name` after `prefix`, or NULL. */
UNSANITIZED static const char *after(const char *prefix, const char *name)
{
    while (*prefix && *prefix == *name) {
        prefix++;
        name++;
    }
    return *prefix ? NULL : name;
}

UNSANITIZED static bool is_capital(char letter)
{
    return letter >= 'A' && letter <= 'Z';
}

/* The end of the name, or NULL for the likes of clSetKernelArg_pfn, a loader's pointer. */
UNSANITIZED static const char *end_of_word(const char *name)
{
    while (name && *name && *name != '_')
        name++;
    return name && !*name ? name : NULL;
}

UNSANITIZED bool opencl_is_setter(const char *name)
{
    return end_of_word(after("clSetKernel", name)) != NULL;
}

UNSANITIZED bool opencl_is_extension(const char *name)
{
    const char *rest = after("cl", name);
    const char *end = end_of_word(rest);
    /* The clIcd functions are between a loader and its drivers. */
    return end && end - rest > 4 && is_capital(rest[0]) && !is_capital(rest[1]) &&
           is_capital(end[-1]) && is_capital(end[-2]) && !after("clIcd", name);
}
