/* libcuda.so.1. It keeps just enough state to answer as the documentation says. Not thread-safe. */
#include "drivers/fake_cuda.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

static long option(const char *name, long otherwise)
{
    const char *all = getenv("FAKECUDA");
    const char *found = all ? strstr(all, name) : NULL;
    return found ? strtol(found + strlen(name) + 1, NULL, 10) : otherwise;
}

/* Each is read once, so that the benchmarks do not measure getenv(). */
#define OPTION(name, otherwise)                              \
    __extension__({                                          \
        static long known = -1;                              \
        known < 0 ? known = option(name, otherwise) : known; \
    })
#define DEVICES OPTION("devices", 1)
#define MEMORY OPTION("memory", 1L << 30)
#define CAPABILITY OPTION("capability", 86)
#define LOADS_LAZILY OPTION("lazy", 0)
#define IS_ZLUDA OPTION("zluda", 0) /* no pitched memory or 2D copies, and some zero attributes */
#define WATCHDOG OPTION("watchdog", 0)    /* stops a launch of more blocks */
#define IS_OLD_JETSON OPTION("jetson", 0) /* cannot register memory */
#define INIT_STATUS OPTION("init", 0)
#define EXITS_FIRST OPTION("exits_first", 0) /* shuts down before the runtime, as 580 does */

enum {
    KERNEL_REGISTERS = 35,
    BLOCK_THREADS = 1024,
    BLOCK_REGISTERS = 32768,
    HEADER = 512,
};

struct context {
    int device;
    int references;
};

static struct context primaries[2] = {{0, 0}, {1, 0}};
static struct context *current;
static size_t used;
static int sticky;
static void *capturing;
static bool is_capture_spoilt;

static void shut_down(void)
{
    sticky = GPU_UNLOADING;
}

static int make(void **handle, size_t size, size_t charged)
{
    if (EXITS_FIRST && !sticky)
        atexit(shut_down);
    if (sticky || !handle)
        return sticky ? sticky : GPU_INVALID_VALUE;
    if (used + charged > (size_t)MEMORY)
        return GPU_OUT_OF_MEMORY;
    size_t *block = aligned_alloc(HEADER, ROUND_UP(HEADER + size, HEADER));
    used += *block = charged;
    *handle = (char *)block + HEADER;
    return GPU_SUCCESS;
}

static int unmake(void *handle)
{
    if (sticky || !handle)
        return sticky ? sticky : GPU_INVALID_VALUE;
    size_t *block = (size_t *)((char *)handle - HEADER);
    used -= *block;
    free(block);
    return GPU_SUCCESS;
}

/* These are forbidden during a capture, and spoil it. */
static int unsafe(int status)
{
    is_capture_spoilt |= capturing != NULL;
    return status;
}

static int copy(void *to, const void *from, size_t size)
{
    if (sticky || !to || !from)
        return sticky ? sticky : GPU_INVALID_VALUE;
    memcpy(to, from, size);
    return unsafe(GPU_SUCCESS);
}

/* clang-format off */
int cuInit(unsigned flags) { return DEVICES > 0 ? (int)INIT_STATUS : 100; }
int cuDriverGetVersion(int *version) { *version = (int)option("version", 13000); return 0; }
int cuDeviceGetCount(int *count) { *count = (int)DEVICES; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return ordinal < DEVICES ? 0 : GPU_INVALID_DEVICE; }
int cuDeviceGetName(char *name, int size, int device) { snprintf(name, (size_t)size, "Fake GPU%s", IS_ZLUDA ? " [ZLUDA]" : ""); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)MEMORY; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &primaries[device]; primaries[device].references++; return 0; }
int cuDevicePrimaryCtxRelease(int device) { primaries[device].references--; return sticky == GPU_UNLOADING ? sticky : 0; }
int cuDevicePrimaryCtxReset(int device) { used = 0; return sticky = 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) { *is_active = primaries[device].references > 0; return 0; }
int cuCtxCreate_v2(void **context, unsigned flags, int device) { make(context, sizeof *current, 0); (current = *context)->device = device; return 0; }
int cuCtxDestroy_v2(void *context) { current = NULL; return unmake(context); }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxGetDevice(int *device) { return current ? (*device = current->device, 0) : GPU_NO_CONTEXT; }
int cuCtxSynchronize(void) { return unsafe(sticky); }
int cuMemGetInfo_v2(size_t *available, size_t *total) { *available = (*total = (size_t)MEMORY) - used; return 0; }
int cuMemAlloc(unsigned *pointer, unsigned size) { *pointer = size; return 0; }
int cuMemAlloc_v2(void **pointer, size_t size) { return unsafe(make(pointer, size, size)); }
int cuMemAlloc_v3(size_t size, void **pointer) { return make(pointer, size, size); }
int cuMemAllocManaged(void **pointer, size_t size, unsigned flags) { return unsafe(make(pointer, size, 0)); }
int cuMemHostAlloc(void **pointer, size_t size, unsigned flags) { return make(pointer, size, 0); }
int cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) { return IS_OLD_JETSON ? GPU_NOT_SUPPORTED : 0; }
int cuMemHostUnregister(void *pointer) { return IS_OLD_JETSON ? 713 : 0; }
int cuMemAllocAsync(void **pointer, size_t size, void *stream) { return make(pointer, size, size); }
int cuMemAllocAsync_ptsz(void **pointer, size_t size, void *stream) { return make(pointer, size, size); }
int cuMemAllocFromPoolAsync(void **pointer, size_t size, void *pool, void *stream) { return make(pointer, size, size); }
int cuMemPoolCreate(void **pool, const void *properties) { return make(pool, 0, 0); }
int cuMemFree_v2(void *pointer) { return unmake(pointer); }
int cuMemFreeHost(void *pointer) { return unmake(pointer); }
int cuArray3DCreate_v2(void **array, const struct array3d_descriptor *shape) { return make(array, 0, 0); }
int cuArrayDestroy(void *array) { return unmake(array); }
int cuMemAddressReserve(void **address, size_t size, size_t alignment, void *hint, uint64_t flags) { return make(address, size, 0); }
int cuMemAddressFree(void *address, size_t size) { return unmake(address); }
int cuMemCreate(uint64_t *handle, size_t size, const int *properties, uint64_t flags) { *handle = 1; return 0; } /* reused at once */
int cuMemRelease(uint64_t handle) { return 0; }
int cuMemMap(void *address, size_t size, size_t offset, uint64_t handle, uint64_t flags) { return 0; }
int cuMemUnmap(void *address, size_t size) { return 0; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { return copy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return copy(to, from, size); }
int cuMemcpyDtoD_v2(void *to, const void *from, size_t size) { return copy(to, from, size); }
int cuStreamCreate(void **stream, unsigned flags) { return make(stream, 0, 0); }
int cuStreamDestroy_v2(void *stream) { return unmake(stream); }
int cuStreamQuery(void *stream) { return unsafe(GPU_NOT_READY); }
int cuStreamSynchronize(void *stream) { return unsafe(sticky); }
int cuStreamBeginCapture_v2(void *stream, int mode) { capturing = stream; return 0; }
int cuStreamEndCapture(void *stream, void **graph) { capturing = NULL; return is_capture_spoilt ? FAKE_CAPTURE_SPOILT : 0; }
int cuStreamIsCapturing(void *stream, int *state) { *state = stream && stream == capturing; return stream ? 0 : unsafe(0); }
int cuEventCreate(void **event, unsigned flags) { return make(event, 0, 0); }
int cuModuleLoadData(void **module, const void *image) { return CAPABILITY < 75 && !LOADS_LAZILY ? GPU_NO_KERNEL_IMAGE : make(module, 0, 0); }
int cuModuleUnload(void *module) { return unmake(module); }
int cuFuncGetAttribute(int *value, int attribute, void *function) { *value = KERNEL_REGISTERS; return 0; }
/* clang-format on */

int cuGetErrorName(int code, const char **name)
{
    static char names[1000][24];
    if (sticky == GPU_UNLOADING)
        return sticky;
    snprintf(names[code % 1000], sizeof *names, "CUDA_ERROR_%d", code % 1000);
    *name = names[code % 1000];
    return GPU_SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    if (attribute == ATTRIBUTE_MAJOR || attribute == ATTRIBUTE_MINOR)
        *value = (int)(attribute == ATTRIBUTE_MAJOR ? CAPABILITY / 10 : CAPABILITY % 10);
    else if (attribute == ATTRIBUTE_REGISTERS_PER_BLOCK)
        *value = IS_ZLUDA ? 0 : BLOCK_REGISTERS;
    else if (attribute == ATTRIBUTE_THREADS_PER_BLOCK)
        *value = BLOCK_THREADS;
    else
        *value = IS_ZLUDA && attribute == 37 ? 0 : 32;
    return GPU_SUCCESS;
}

int cuMemAllocPitch_v2(void **pointer, size_t *pitch, size_t width, size_t height, unsigned element)
{
    if (IS_ZLUDA)
        return GPU_NOT_SUPPORTED;
    *pitch = ROUND_UP(width, 256);
    /* Through the dynamic linker, and so through the shim: a driver's call to itself. */
    return cuMemAlloc_v2(pointer, *pitch * height);
}

static char *row_of(const struct copy_side *side, size_t row)
{
    char *start = side->memory_type == MEMORY_HOST ? side->host : (char *)side->device;
    return start + (side->y + row) * side->pitch + side->x_bytes;
}

int cuMemcpy2D_v2(const struct copy2d *rows)
{
    for (size_t row = 0; !IS_ZLUDA && row < rows->height; row++)
        copy(row_of(&rows->to, row), row_of(&rows->from, row), rows->width_bytes);
    return IS_ZLUDA ? GPU_NOT_SUPPORTED : GPU_SUCCESS;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    *function = strdup(name);
    return GPU_SUCCESS;
}

/* A kernel with "crash" in its name does, after the launch has returned. */
int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x,
                   unsigned y, unsigned z, unsigned shared, void *stream, void **arguments,
                   void **extra)
{
    if (CAPABILITY < 75)
        return GPU_NO_KERNEL_IMAGE;
    if (x * y * z > BLOCK_THREADS)
        return GPU_INVALID_VALUE;
    if (sticky || ROUND_UP(x * y * z, 128) * ROUND_UP(KERNEL_REGISTERS, 8) > BLOCK_REGISTERS)
        return sticky ? sticky : GPU_TOO_MANY_RESOURCES;
    sticky = strstr(function, "crash") ? FAKE_ILLEGAL_ADDRESS : 0;
    if (WATCHDOG > 0 && grid_x > WATCHDOG)
        sticky = GPU_LAUNCH_TIMEOUT;
    return GPU_SUCCESS;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, uint64_t flags, int *found)
{
#define ROW(base, variant, since, ...) {#base, since, base##variant},
    static const struct {
        const char *name;
        int since;
        void *address;
    } rows[] = {DRIVER_FUNCTIONS(ROW)};
    *function = NULL;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (strcmp(rows[i].name, name) == 0 && rows[i].since <= version)
            *function = rows[i].address;
    }
    if (flags & LOOKUP_PER_THREAD && strcmp(name, "cuMemAllocAsync") == 0)
        *function = cuMemAllocAsync_ptsz;
    if (found)
        *found = !*function;
    return GPU_SUCCESS;
}

int cuGetProcAddress(const char *name, void **function, int version, uint64_t flags)
{
    cuGetProcAddress_v2(name, function, version, flags, NULL);
    return *function ? GPU_SUCCESS : GPU_NOT_FOUND;
}
