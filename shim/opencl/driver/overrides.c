/*
 * The table of overrides. To add one, write the replacement in a file of its own, with the type of
 * the function that it replaces, and add its row. It runs inside an intercepted call, so it finds
 * the driver's own functions in `thread_state.binding->library->defined`.
 */
#include "opencl/driver/overrides.h"

#include "opencl/driver/parameters.h"

struct override {
    int id;
    bool (*is_needed)(void *const *defined, int id);
    void *replacement;
};

static bool is_undefined(void *const *defined, int id)
{
    return !defined[id];
}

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

/* The first row that is needed wins, so the failures come last. */
static const struct override overrides[] = {
#define API(name, ...) {ID_##name, is_undefined, name##_missing},
#include "opencl/driver/api.def"
#undef API
};

void *override_choose(void *const defined[OPENCL_FUNCTION_COUNT], int id)
{
    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        if (overrides[i].id == id && overrides[i].is_needed(defined, id))
            return overrides[i].replacement;
    }
    return defined[id];
}
