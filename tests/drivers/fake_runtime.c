/* The runtime, built both shared and static. It finds the driver's functions as the real one does.
 */
#include "drivers/fake_cuda.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#ifndef VERSION
#define VERSION 12000
#endif

static struct {
#define MEMBER(name, variant, since, ...) int (*name##variant)(__VA_ARGS__);
    DRIVER_FUNCTIONS(MEMBER)
} driver;

static _Thread_local int last_error;
static int device;

static void shut_down(void)
{
    driver.cuDevicePrimaryCtxRelease(device);
}

static int use_device(int ordinal)
{
    void *context;
    driver.cuDevicePrimaryCtxRetain(&context, device = ordinal);
    return driver.cuCtxSetCurrent(context);
}

static int version_to_ask(int since)
{
    return MIN(since, VERSION);
}

static int connect_to_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(&cuGetProcAddress_v2) look_up =
        library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!look_up)
        return GPU_INSUFFICIENT_DRIVER;
    look_up("cuGetProcAddress", (void **)&look_up, 12000, 0, NULL);
#define FETCH(name, variant, since, ...) \
    look_up(#name, (void **)&driver.name##variant, version_to_ask(since), 0, NULL);
    DRIVER_FUNCTIONS(FETCH)
    int version;
    driver.cuDriverGetVersion(&version);
    int status = version < VERSION ? GPU_INSUFFICIENT_DRIVER : driver.cuInit(0);
    if (status == GPU_SUCCESS && use_device(0) == GPU_SUCCESS)
        atexit(shut_down);
    return status;
}

static int start(void)
{
    static int status = -1;
    return status = status < 0 ? connect_to_driver() : status;
}

static int remember(int status)
{
    if (status != GPU_SUCCESS && status != GPU_NOT_READY)
        last_error = status;
    return status;
}

#define DRIVER(call) remember(start() ? start() : driver.call)

/* clang-format off */
int cudaGetLastError(void) { int status = last_error; last_error = 0; return status; }
int cudaPeekAtLastError(void) { return last_error; }
int cudaRuntimeGetVersion(int *version) { *version = VERSION; return 0; }
int cudaDeviceGetAttribute(int *value, int attribute, int ordinal) { return DRIVER(cuDeviceGetAttribute(value, attribute, ordinal)); }
int cudaDeviceSynchronize(void) { return DRIVER(cuCtxSynchronize()); }
int cudaDeviceReset(void) { return DRIVER(cuDevicePrimaryCtxReset(device)); }
int cudaMemGetInfo(size_t *available, size_t *total) { return DRIVER(cuMemGetInfo_v2(available, total)); }
int cudaMalloc(void **pointer, size_t size) { return DRIVER(cuMemAlloc_v2(pointer, size)); }
int cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) { return DRIVER(cuMemAllocPitch_v2(pointer, pitch, width, height, 4)); }
int cudaMalloc3D(struct pitched_pointer *made, struct extent extent) { return DRIVER(cuMemAllocPitch_v2(&made->pointer, &made->pitch, extent.width, extent.height * extent.depth, 4)); }
int cudaMallocManaged(void **pointer, size_t size, unsigned flags) { return DRIVER(cuMemAllocManaged(pointer, size, flags)); }
int cudaMallocHost(void **pointer, size_t size) { return DRIVER(cuMemHostAlloc(pointer, size, 0)); }
int cudaMallocAsync(void **pointer, size_t size, void *stream) { return DRIVER(cuMemAllocAsync(pointer, size, stream)); }
int cudaHostRegister(void *pointer, size_t size, unsigned flags) { return DRIVER(cuMemHostRegister_v2(pointer, size, flags)); }
int cudaFree(void *pointer) { return pointer ? DRIVER(cuMemFree_v2(pointer)) : remember(start()); }
int cudaStreamCreate(void **stream) { return DRIVER(cuStreamCreate(stream, 0)); }
int cudaStreamDestroy(void *stream) { return DRIVER(cuStreamDestroy_v2(stream)); }
int cudaStreamQuery(void *stream) { return DRIVER(cuStreamQuery(stream)); }
int cudaStreamBeginCapture(void *stream, int mode) { return DRIVER(cuStreamBeginCapture_v2(stream, mode)); }
int cudaStreamEndCapture(void *stream, void **graph) { return DRIVER(cuStreamEndCapture(stream, graph)); }
int cudaEventCreate(void **event) { return DRIVER(cuEventCreate(event, 0)); }
/* clang-format on */

const char *cudaGetErrorName(int code)
{
    static char names[1000][24];
    snprintf(names[code % 1000], sizeof *names, "cudaError%d", code % 1000);
    return names[code % 1000];
}

/* Like the real one, it checks the number itself, so a static runtime's refusal is never seen. */
int cudaSetDevice(int ordinal)
{
    int count = 0;
    int status = DRIVER(cuDeviceGetCount(&count));
    return status ? status : remember(ordinal < count ? use_device(ordinal) : GPU_INVALID_DEVICE);
}

int cudaMalloc3DArray(void **array, const struct channel_bits *bits, struct extent extent,
                      unsigned flags)
{
    const int as_float = 0x20;
    struct array3d_descriptor shape = {
        extent, as_float, (unsigned)(bits->x + bits->y + bits->z + bits->w) / 32, flags};
    return DRIVER(cuArray3DCreate_v2(array, &shape));
}

int cudaMemcpy(void *to, const void *from, size_t size, int direction)
{
    if (direction == COPY_TO_HOST)
        return DRIVER(cuMemcpyDtoH_v2(to, from, size));
    return direction == COPY_TO_DEVICE ? DRIVER(cuMemcpyHtoD_v2(to, from, size))
                                       : DRIVER(cuMemcpyDtoD_v2(to, from, size));
}

static struct copy_side side_of(const void *start, size_t pitch, bool is_host)
{
    return (struct copy_side){.memory_type = is_host ? MEMORY_HOST : 2,
                              .host = is_host ? (char *)start : NULL,
                              .device = is_host ? 0 : (uintptr_t)start,
                              .pitch = pitch};
}

int cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                 size_t height, int direction)
{
    struct copy2d copy = {side_of(from, from_pitch, direction == COPY_TO_DEVICE),
                          side_of(to, to_pitch, direction == COPY_TO_HOST), width, height};
    return DRIVER(cuMemcpy2D_v2(&copy));
}

/* NOLINTBEGIN(*-reserved-identifier): what nvcc's code calls */
static struct kernel {
    const void *host_function;
    const char *name;
} kernels[16];
static const void *binary;
static struct launch_config pending;

/* clang-format off */
void *__cudaRegisterFatBinary(const void *wrapper) { binary = wrapper; return &binary; }
void __cudaRegisterFatBinaryEnd(void *handle) {}
void __cudaUnregisterFatBinary(void *handle) {}
char __cudaInitModule(void *handle) { return 1; }
unsigned __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block) { pending = (struct launch_config){grid, .block = block}; return 0; }
int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block) { *grid = pending.grid; *block = pending.block; return 0; }
/* clang-format on */

static struct kernel *kernel_of(const void *host_function)
{
    struct kernel *kernel = kernels;
    while (kernel->name && kernel->host_function != host_function)
        kernel++;
    return kernel;
}

void __cudaRegisterFunction(void *handle, const void *host_function, const char *symbol,
                            const char *name)
{
    *kernel_of(host_function) = (struct kernel){host_function, name};
}

int __cudaGetKernel(struct kernel **kernel, const void *host_function)
{
    *kernel = kernel_of(host_function);
    return GPU_SUCCESS;
}

int __cudaLaunchKernel(const struct kernel *kernel, struct dim3 grid, struct dim3 block,
                       void **arguments)
{
    void *module = NULL;
    void *function = NULL;
    int status = DRIVER(cuModuleLoadData(&module, binary));
    if (status != GPU_SUCCESS)
        return status;
    driver.cuModuleGetFunction(&function, module, kernel->name);
    status = DRIVER(cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0,
                                   NULL, arguments, NULL));
    driver.cuModuleUnload(module);
    return status;
}
/* NOLINTEND(*-reserved-identifier) */
