/* What OpenCL 1.2 added for platforms and devices. */
#include "opencl/emulate/emulations.h"

/* A driver without these functions has only root devices, whose references are not counted. */
cl_int emulated_clRetainDevice(cl_device_id device)
{
    return device ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int emulated_clReleaseDevice(cl_device_id device)
{
    return emulated_clRetainDevice(device);
}

/* It is only a hint. */
cl_int emulated_clUnloadPlatformCompiler(cl_platform_id platform)
{
    return platform ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

void *emulated_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    return USING(platform, clGetExtensionFunctionAddress)(name);
}
