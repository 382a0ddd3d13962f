/* A feature that watches kernel launches. A new one is a file here, and a row in observers.def. */
#pragma once

#include "opencl/state/launch.h"

/* Either may be NULL. Both run once for each of the program's calls, repaired or not. */
struct launch_observer {
    void (*before)(struct launch *launch);
    void (*after)(struct launch *launch); /* even if the launch failed */
};

#define OBSERVER(name) extern const struct launch_observer name;
#include "opencl/features/observers.def"
#undef OBSERVER

/* For `after`: the driver took the launch, and its kernel is known. */
static inline bool launch_is_under_way(const struct launch *launch)
{
    return launch->status == CL_SUCCESS && launch->kernel;
}
