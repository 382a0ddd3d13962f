/*
 * A CUDA driver, a CUDA runtime and HIP in one library, whose calls return the code that they are
 * given. The runtime has the numbers of CUDA 10.0. $CAPABILITY and $DEVICE describe the device.
 */
#include "formats/cuda_types.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ECHO(name)          \
    int name(intptr_t code) \
    {                       \
        return (int)code;   \
    }
/* clang-format off */
ECHO(cuInit) ECHO(cuEventSynchronize) ECHO(cuEventRecord) ECHO(cuMemsetD8_v2)
ECHO(cudaStreamQuery) ECHO(cudaEventSynchronize) ECHO(cudaEventRecord) ECHO(cudaGetDeviceCount)
ECHO(hipStreamSynchronize)

int cuCtxGetDevice(int *device) { return *device = 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetName(char *name, int size, int device) { return snprintf(name, (size_t)size, "%s", getenv("DEVICE")) < 0; }
int cuMemAlloc_v2(void **pointer, size_t size) { return size > 1 << 30 ? GPU_OUT_OF_MEMORY : !(*pointer = malloc(1)); }
/* clang-format on */

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const char *given = getenv("CAPABILITY");
    int capability = given ? (int)strtol(given, NULL, 10) : 0;
    *value = attribute == ATTRIBUTE_MAJOR ? capability / 10 : capability % 10;
    return GPU_SUCCESS;
}

const char *cudaGetErrorName(int code)
{
    static const char *const names[100] = {
        [1] = "cudaErrorMissingConfiguration",
        [4] = "cudaErrorLaunchFailure",
        [7] = "cudaErrorLaunchOutOfResources",
        [11] = "cudaErrorInvalidValue",
        [29] = "cudaErrorCudartUnloading",
        [30] = "cudaErrorUnknown",
        [34] = "cudaErrorNotReady",
        [48] = "cudaErrorNoKernelImageForDevice",
        [74] = "cudaErrorMisalignedAddress",
    };
    return code < 100 && names[code] ? names[code] : "unrecognized error code";
}
