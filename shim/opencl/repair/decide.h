/* Decides what to do with a launch that a driver has rejected, and builds what that needs. */
#pragma once

#include "opencl/state/launch.h"

/* A launch of a known kernel, and what the shim has asked the driver about it. */
struct examined_launch {
    const struct launch *launch;
    struct build *build;     /* the one that the kernel has for the device; NULL until examined */
    struct decision_key key; /* `why_no_rebuild` is filled in only where it matters */
};

/* The limits in force for a launch: the driver's, and any that the user has set. */
struct limits decide_limits(const struct examined_launch *examined, const struct device *device);
/* Decides with groups of at most `limit`, unless another thread has. A new reference, or NULL. */
struct decision *decide(const struct examined_launch *examined, size_t limit);
