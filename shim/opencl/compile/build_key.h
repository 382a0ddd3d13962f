/* The key of a build in the build cache: all that decides what the driver makes of it. */
#pragma once

#include "opencl/driver/call.h"
#include "opencl/state/builds.h"

/* For a build that has a source. False, with the reason in `doubt`, if no key could hold it all. */
bool build_key_write(struct cl_call *call, const struct build *build, cl_device_id device,
                     struct text *key, struct text *doubt);
