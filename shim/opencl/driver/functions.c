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
