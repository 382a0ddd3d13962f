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
