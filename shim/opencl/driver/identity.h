/* Which compiler a build would meet, as exactly as can be told from outside. */
#pragma once

#include "opencl/driver/call.h"

/*
 * Appends the versions of the platform and the device, the identity of the driver's files, and the
 * variables that shape its compiler. Vendors ship new drivers under old version strings.
 */
void driver_describe(struct cl_call *call, cl_device_id device, struct text *description);
/* The same without the files, so that it outlasts a new installation of the same driver. */
uint64_t driver_hash_compiler(struct cl_call *call, cl_device_id device);

/* "NAME=value" of a variable that gives a compiler macros or headers that we do not see, or NULL.
 */
const char *driver_variable_that_edits_source(void);
