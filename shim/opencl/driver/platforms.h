/* Which functions a platform really has. An ICD Loader exports them all, whatever is behind it. */
#pragma once

#include "opencl/driver/libraries.h"

enum {
#define SINCE(name, version, slot) VERSION_OF_##name = (version), SLOT_OF_##name = (slot),
#include "opencl/driver/versions.def"
#undef SINCE
};

enum {
    OPENCL_1_0 = 10
};

/* Equal for the objects of one driver. `handle` is an object, device or platform that is valid. */
const void *platform_identity(const struct library *library, const void *handle);

/* Function `id` if the platform of `handle` has it; otherwise one that fails. */
void *platform_function(const struct library *library, const void *handle, int id, int version,
                        size_t slot);

/* The version of OpenCL that brought a function, as 12 for 1.2. 0 if it has no dispatch slot. */
int function_version(int id);
/* Whether the library is a loader that would crash if the program called `id` with this handle. */
bool platform_slot_is_empty(const struct library *library, const void *handle, int id);
