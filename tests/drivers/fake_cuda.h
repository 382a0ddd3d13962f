/*
 * A fake CUDA driver and runtime, written from the documented API. Device memory is host memory,
 * and kernels do not run. $FAKECUDA holds options, as in "capability=30,zluda=1"; see
 * fake_driver.c.
 */
#pragma once

#include "base/base.h"
#include "formats/cuda_types.h"

enum {
    FAKE_ILLEGAL_ADDRESS = 700,
    FAKE_CAPTURE_SPOILT = 901,
};

/* X(base name, variant, the version that brought it, parameters...) */
#define DRIVER_FUNCTIONS(X)                                                                       \
    X(cuInit, , 2000, unsigned flags)                                                             \
    X(cuDriverGetVersion, , 2020, int *version)                                                   \
    X(cuGetErrorName, , 6000, int code, const char **name)                                        \
    X(cuGetProcAddress, , 11030, const char *name, void **function, int version, uint64_t flags)  \
    X(cuGetProcAddress, _v2, 12000, const char *name, void **function, int version,               \
      uint64_t flags, int *found)                                                                 \
    X(cuDeviceGetCount, , 2000, int *count)                                                       \
    X(cuDeviceGet, , 2000, int *device, int ordinal)                                              \
    X(cuDeviceGetName, , 2000, char *name, int size, int device)                                  \
    X(cuDeviceGetAttribute, , 2000, int *value, int attribute, int device)                        \
    X(cuDeviceTotalMem, _v2, 3020, size_t *bytes, int device)                                     \
    X(cuDevicePrimaryCtxRetain, , 7000, void **context, int device)                               \
    X(cuDevicePrimaryCtxRelease, , 7000, int device)                                              \
    X(cuDevicePrimaryCtxReset, , 7000, int device)                                                \
    X(cuDevicePrimaryCtxGetState, , 7000, int device, unsigned *flags, int *is_active)            \
    X(cuCtxCreate, _v2, 3020, void **context, unsigned flags, int device)                         \
    X(cuCtxDestroy, _v2, 4000, void *context)                                                     \
    X(cuCtxSetCurrent, , 4000, void *context)                                                     \
    X(cuCtxGetCurrent, , 4000, void **context)                                                    \
    X(cuCtxGetDevice, , 2000, int *device)                                                        \
    X(cuCtxSynchronize, , 2000, void)                                                             \
    X(cuMemGetInfo, _v2, 3020, size_t *available, size_t *total)                                  \
    X(cuMemAlloc, , 2000, unsigned *pointer, unsigned size)                                       \
    X(cuMemAlloc, _v2, 3020, void **pointer, size_t size)                                         \
    X(cuMemAlloc, _v3, 99000, size_t size, void **pointer)                                        \
    X(cuMemAllocPitch, _v2, 3020, void **pointer, size_t *pitch, size_t width, size_t height,     \
      unsigned element)                                                                           \
    X(cuMemAllocManaged, , 6000, void **pointer, size_t size, unsigned flags)                     \
    X(cuMemHostAlloc, , 2020, void **pointer, size_t size, unsigned flags)                        \
    X(cuMemHostRegister, _v2, 6050, void *pointer, size_t size, unsigned flags)                   \
    X(cuMemHostUnregister, , 4000, void *pointer)                                                 \
    X(cuMemAllocAsync, , 11020, void **pointer, size_t size, void *stream)                        \
    X(cuMemAllocFromPoolAsync, , 11020, void **pointer, size_t size, void *pool, void *stream)    \
    X(cuMemPoolCreate, , 11020, void **pool, const void *properties)                              \
    X(cuMemFree, _v2, 3020, void *pointer)                                                        \
    X(cuMemFreeHost, , 2000, void *pointer)                                                       \
    X(cuArray3DCreate, _v2, 3020, void **array, const struct array3d_descriptor *shape)           \
    X(cuArrayDestroy, , 2000, void *array)                                                        \
    X(cuMemAddressReserve, , 10020, void **address, size_t size, size_t alignment, void *hint,    \
      uint64_t flags)                                                                             \
    X(cuMemAddressFree, , 10020, void *address, size_t size)                                      \
    X(cuMemCreate, , 10020, uint64_t *handle, size_t size, const int *properties, uint64_t flags) \
    X(cuMemRelease, , 10020, uint64_t handle)                                                     \
    X(cuMemMap, , 10020, void *address, size_t size, size_t offset, uint64_t handle,              \
      uint64_t flags)                                                                             \
    X(cuMemUnmap, , 10020, void *address, size_t size)                                            \
    X(cuMemcpyHtoD, _v2, 3020, void *to, const void *from, size_t size)                           \
    X(cuMemcpyDtoH, _v2, 3020, void *to, const void *from, size_t size)                           \
    X(cuMemcpyDtoD, _v2, 3020, void *to, const void *from, size_t size)                           \
    X(cuMemcpy2D, _v2, 3020, const struct copy2d *copy)                                           \
    X(cuStreamCreate, , 2000, void **stream, unsigned flags)                                      \
    X(cuStreamDestroy, _v2, 4000, void *stream)                                                   \
    X(cuStreamQuery, , 2000, void *stream)                                                        \
    X(cuStreamSynchronize, , 2000, void *stream)                                                  \
    X(cuStreamBeginCapture, _v2, 10010, void *stream, int mode)                                   \
    X(cuStreamEndCapture, , 10000, void *stream, void **graph)                                    \
    X(cuStreamIsCapturing, , 10000, void *stream, int *state)                                     \
    X(cuEventCreate, , 2000, void **event, unsigned flags)                                        \
    X(cuModuleLoadData, , 2000, void **module, const void *image)                                 \
    X(cuModuleUnload, , 2000, void *module)                                                       \
    X(cuModuleGetFunction, , 2000, void **function, void *module, const char *name)               \
    X(cuFuncGetAttribute, , 2020, int *value, int attribute, void *function)                      \
    X(cuLaunchKernel, , 4000, void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,  \
      unsigned x, unsigned y, unsigned z, unsigned shared, void *stream, void **arguments,        \
      void **extra)

#define DECLARE(name, variant, since, ...) int name##variant(__VA_ARGS__);
DRIVER_FUNCTIONS(DECLARE)
int cuMemAllocAsync_ptsz(void **pointer, size_t size, void *stream);

int cudaGetLastError(void);
int cudaPeekAtLastError(void);
const char *cudaGetErrorName(int code);
int cudaRuntimeGetVersion(int *version);
int cudaSetDevice(int ordinal);
int cudaDeviceGetAttribute(int *value, int attribute, int device);
int cudaDeviceSynchronize(void);
int cudaDeviceReset(void);
int cudaMemGetInfo(size_t *available, size_t *total);
int cudaMalloc(void **pointer, size_t size);
int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
int cudaMalloc3D(struct pitched_pointer *made, struct extent extent);
int cudaMallocManaged(void **pointer, size_t size, unsigned flags);
int cudaMallocHost(void **pointer, size_t size);
int cudaMallocAsync(void **pointer, size_t size, void *stream);
int cudaHostRegister(void *pointer, size_t size, unsigned flags);
int cudaMalloc3DArray(void **array, const struct channel_bits *bits, struct extent extent,
                      unsigned flags);
int cudaFree(void *pointer);
int cudaMemcpy(void *to, const void *from, size_t size, int direction);
int cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                 size_t height, int direction);
int cudaStreamCreate(void **stream);
int cudaStreamDestroy(void *stream);
int cudaStreamQuery(void *stream);
int cudaStreamBeginCapture(void *stream, int mode);
int cudaStreamEndCapture(void *stream, void **graph);
int cudaEventCreate(void **event);
