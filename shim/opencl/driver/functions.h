/* The OpenCL functions of api.def, by number. */
#pragma once

#include "formats/opencl_types.h"
#include "intercept/bindings.h"

enum {
#define API(name, ...) ID_##name,
#include "opencl/driver/api.def"
#undef API
    OPENCL_FUNCTION_COUNT
};

struct opencl_function {
    struct trace_call call;
    bool is_exported; /* an extension is only ever looked up */
};

extern const struct opencl_function opencl_functions[OPENCL_FUNCTION_COUNT];

/* The number of a function, or NO_ROW. It is safe before a sanitizer has started. */
int opencl_function_named(const char *name);

/* These two are safe then too. They go by the name alone. */
bool opencl_is_setter(const char *name);
/* An extension's function ends with its vendor, as clImportMemoryARM does. */
bool opencl_is_extension(const char *name);
