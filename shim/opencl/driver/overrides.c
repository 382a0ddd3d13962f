#include "opencl/driver/overrides.h"

#include "opencl/driver/parameters.h"

/* For each function, one that fails with CL_INVALID_OPERATION as far as its shape can say so. */

/* clang-format off */
#define FAIL_STATUS return CL_INVALID_OPERATION;
#define FAIL_OBJECT if (errcode_ret) *errcode_ret = CL_INVALID_OPERATION; return NULL;
#define FAIL_POINTER return NULL;
#define FAIL_NOTHING
#define IGNORE(role, type, name) (void)name;
#define API(name, linkage, shape, type, handler, ...) \
    static type name##_missing(PARAMETERS(__VA_ARGS__)) \
    { \
        FOR_PARAMETERS(IGNORE, ##__VA_ARGS__) \
        FAIL_##shape \
    }
#include "opencl/driver/api.def"
#undef API
/* clang-format on */

void *override_that_fails(int id)
{
    static void *const failures[] = {
#define API(name, ...) name##_missing,
#include "opencl/driver/api.def"
#undef API
    };
    return failures[id];
}
