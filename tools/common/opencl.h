/* The machine's OpenCL library and devices. All of this is for a probe's process. */
#pragma once

#include "common/probe.h"
#include "formats/opencl_types.h"

/* Has this file loaded in place of the usual library. NULL changes nothing. */
void opencl_prefer(const char *path);
/* Loads the library. Devices are counted across all platforms. NULL if there is no such device. */
cl_device_id opencl_device(unsigned number);

/* After opencl_device(). A function that the driver lacks crashes the child, which is reported. */
#define CL(name) ((__typeof__(&(name)))opencl_function(#name))
void *opencl_function(const char *name);

/* Sends the numbers of "platforms" and "devices". */
void probe_platforms(const void *unused);
/* Takes an unsigned number, and sends that device's name and limits. */
void probe_device(const void *number);
