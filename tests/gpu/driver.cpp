// Scenarios for the driver's own API.
#include "scenario.h"

#include <cuda.h>
#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

// For what some cards, drivers and toolkits lack. The check is then listed as not run.
#define NEED(call) need(call, #call)

static void need(int status, const char *call)
{
    if (status != CUDA_SUCCESS) {
        fprintf(stderr, "lacks: %.*s gives %d here\n", (int)strcspn(call, "("), call, status);
        exit(77);
    }
}

static void start()
{
    CUcontext primary;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&primary, 0);
    cuCtxSetCurrent(primary);
}

static void routes()
{
    CUdeviceptr made[3];
    void *looked_up;
    start();
    void *by_name = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
#if CUDA_VERSION >= 12000
    cuGetProcAddress("cuMemAlloc", &looked_up, CUDA_VERSION, 0, nullptr);
#else
    cuGetProcAddress("cuMemAlloc", &looked_up, CUDA_VERSION, 0);
#endif
    SHOW(cuMemAlloc(&made[0], 1));                         // at: linked
    SHOW(((decltype(&cuMemAlloc))by_name)(&made[1], 2));   // at: dlsym
    SHOW(((decltype(&cuMemAlloc))looked_up)(&made[2], 4)); // at: looked up
    for (int i = 0; number && i < 3; i++)
        SHOW(cuMemFree(made[i]));
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void detaches()
{
    CUcontext context, again;
    CUdeviceptr memory;
    cuInit(0);
#if CUDA_VERSION >= 13000
    SHOW(cuCtxCreate(&context, nullptr, 0, 0)); // at: context
#else
    SHOW(cuCtxCreate(&context, 0, 0)); // at: context
#endif
    SHOW(cuMemAlloc(&memory, 100)); // at: in context
    SHOW(cuCtxAttach(&again, 0));   // at: context
    SHOW(cuCtxDetach(again));
    if (number)
        SHOW(cuCtxDetach(context));
}

static void textures()
{
    CUDA_ARRAY3D_DESCRIPTOR flat = {16, 16, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
    CUDA_ARRAY3D_DESCRIPTOR layered = {
        16, 16, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1, CUDA_ARRAY3D_LAYERED};
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY};
    CUDA_TEXTURE_DESC sampling = {};
    CUtexObject texture;
    CUsurfObject surface;
    CUmipmappedArray levels;
    start();
    SHOW(cuArray3DCreate(&resource.res.array.hArray, &flat));         // at: pixels
    SHOW(cuTexObjectCreate(&texture, &resource, &sampling, nullptr)); // at: texture
    SHOW(cuSurfObjectCreate(&surface, &resource));                    // at: surface
    SHOW(cuMipmappedArrayCreate(&levels, &layered, 3));               // at: layers
    if (!number)
        return;
    SHOW(cuTexObjectDestroy(texture));
    SHOW(cuSurfObjectDestroy(surface));
    SHOW(cuArrayDestroy(resource.res.array.hArray));
    SHOW(cuMipmappedArrayDestroy(levels));
}

// By their numbers, since toolkits before 11.5 do not have their names.
static void formats()
{
    CUDA_ARRAY3D_DESCRIPTOR unorm_int16x4 = {64, 64, 0, (CUarray_format)0xc5, 4, 0};
    CUDA_ARRAY3D_DESCRIPTOR bc1 = {64, 64, 0, (CUarray_format)0x91, 4, 0};
    CUarray made[2];
    start();
    NEED(cuArray3DCreate(&made[0], &unorm_int16x4)); // at: packed
    NEED(cuArray3DCreate(&made[1], &bc1));           // at: blocks
    for (int i = 0; number && i < 2; i++)
        SHOW(cuArrayDestroy(made[i]));
}

// A process cannot open its own handle, so a child that runs without the shim makes one.
static void ipc()
{
    CUipcMemHandle handle;
    CUdeviceptr memory;
    FILE *child = popen("LD_PRELOAD= /proc/$PPID/exe lends", "r");
    NEED(fread(&handle, sizeof handle, 1, child) != 1);
    start();
    NEED(cuIpcOpenMemHandle(&memory, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
    if (number)
        SHOW(cuIpcCloseMemHandle(memory));
}

// Keeps the memory until nobody reads its output.
static void lends()
{
    CUipcMemHandle handle;
    CUdeviceptr memory;
    start();
    NEED(cuMemAlloc(&memory, 1 << 20));
    NEED(cuIpcGetMemHandle(&handle, memory));
    fwrite(&handle, sizeof handle, 1, stdout);
    fflush(stdout);
    pollfd reader = {STDOUT_FILENO};
    poll(&reader, 1, 20000);
    _exit(0);
}

enum {
    GRANULE = 2 << 20
};

static int export_memory(CUmemGenericAllocationHandle *own)
{
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                      CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                      {CU_MEM_LOCATION_TYPE_DEVICE}};
    int descriptor;
    start();
    NEED(cuMemCreate(own, GRANULE, &properties, 0));
    NEED(cuMemExportToShareableHandle(&descriptor, *own, properties.requestedHandleTypes, 0));
    return descriptor;
}

static void imports()
{
    CUmemGenericAllocationHandle own, imported;
    void *descriptor = (void *)(intptr_t)export_memory(&own);
    NEED(cuMemImportFromShareableHandle(&imported, descriptor,
                                        CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    printf("%s ", imported == own ? "same" : "another");
    if (number) {
        SHOW(cuMemRelease(imported));
        SHOW(cuMemRelease(own));
    }
}

// CUDA's own descriptor stands in for one from Vulkan, where the driver takes that.
static void external()
{
    CUmemGenericAllocationHandle own;
    CUDA_EXTERNAL_MEMORY_HANDLE_DESC source = {
        CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, {export_memory(&own)}, GRANULE};
    CUDA_EXTERNAL_MEMORY_BUFFER_DESC range = {0, GRANULE};
    CUexternalMemory memory;
    CUdeviceptr mapped;
    NEED(cuImportExternalMemory(&memory, &source));
    NEED(cuExternalMemoryGetMappedBuffer(&mapped, memory, &range));
    SHOW(cuMemRelease(own));
    if (number) {
        SHOW(cuMemFree(mapped));
        SHOW(cuDestroyExternalMemory(memory));
    }
}

static void green()
{
#if CUDA_VERSION >= 12040
    CUdevResource all = {}, part = {};
    CUdevResourceDesc description;
    CUgreenCtx context;
    unsigned parts = 1;
    start();
    NEED(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    NEED(cuDevSmResourceSplitByCount(&part, &parts, &all, nullptr, 0, 2));
    NEED(cuDevResourceGenerateDesc(&description, &part, 1));
    NEED(cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    if (number)
        SHOW(cuGreenCtxDestroy(context));
#else
    need(CUDA_ERROR_NOT_SUPPORTED, "a toolkit before 12.4");
#endif
}

static void copies()
{
    static char host[1000];
    CUdeviceptr device;
    start();
    SHOW(cuMemAlloc(&device, 2000));
    SHOW(cuMemcpy(device, (CUdeviceptr)host, 1000));
    SHOW(cuMemcpy(device + 1000, device, 500));
    SHOW(cuMemcpy((CUdeviceptr)host, device, 300));
}

static void sparse()
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {4096, 4096, 0, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_SPARSE};
    CUarray array;
    start();
    NEED(cuArray3DCreate(&array, &shape));
}

static void on_host()
{
    const CUmemLocationType host_numa = (CUmemLocationType)3; // from CUDA 12.2
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED, {}, {host_numa}};
    CUmemGenericAllocationHandle memory;
    start();
    NEED(cuMemCreate(&memory, 4 * GRANULE, &properties, 0));
}

int main(int count, char **arguments)
{
    play(count, arguments,
         {{"routes", routes},
          {"detaches", detaches},
          {"textures", textures},
          {"formats", formats},
          {"ipc", ipc},
          {"lends", lends},
          {"imports", imports},
          {"external", external},
          {"green", green},
          {"copies", copies},
          {"sparse", sparse},
          {"on_host", on_host}});
}
