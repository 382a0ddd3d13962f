/*
 * What tests/gpu calls and the fakes lack. It is linked into a copy of the fake driver and, with
 * RUNTIME defined, into one of the fake runtime. Objects are only handles that differ.
 */
#include "drivers/fake_cuda.h"

#include <dlfcn.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static int make(void **handle)
{
    static char objects[256];
    static size_t count;
    *handle = &objects[count++ % sizeof objects];
    return GPU_SUCCESS;
}

#define WEAK __attribute__((weak))
/* clang-format off */
#define MAKES(name) WEAK int name(void **handle) { return make(handle); }
#define SUCCEEDS(name) WEAK int name(void) { return GPU_SUCCESS; }

#ifdef RUNTIME
MAKES(cudaMallocArray) MAKES(cudaGraphInstantiateWithFlags)
SUCCEEDS(cudaFreeAsync) SUCCEEDS(cudaFreeHost) SUCCEEDS(cudaHostUnregister) SUCCEEDS(cudaFreeArray)
SUCCEEDS(cudaEventDestroy) SUCCEEDS(cudaMemset) SUCCEEDS(cudaMemcpyAsync) SUCCEEDS(cudaStreamSynchronize)
SUCCEEDS(cudaGraphLaunch) SUCCEEDS(cudaGraphExecDestroy) SUCCEEDS(cudaGraphDestroy)
WEAK int cudaHostAlloc(void **pointer, size_t size) { return cudaMallocHost(pointer, size); }
#else
MAKES(cuTexObjectCreate) MAKES(cuSurfObjectCreate) MAKES(cuMipmappedArrayCreate) MAKES(cuGreenCtxCreate)
MAKES(cuMemImportFromShareableHandle) MAKES(cuImportExternalMemory) MAKES(cuGraphicsGLRegisterBuffer)
SUCCEEDS(cuTexObjectDestroy) SUCCEEDS(cuSurfObjectDestroy) SUCCEEDS(cuMipmappedArrayDestroy)
SUCCEEDS(cuIpcGetMemHandle) SUCCEEDS(cuIpcCloseMemHandle) SUCCEEDS(cuMemExportToShareableHandle)
SUCCEEDS(cuDestroyExternalMemory) SUCCEEDS(cuGraphicsUnregisterResource) SUCCEEDS(cuGreenCtxDestroy)
SUCCEEDS(cuDeviceGetDevResource) SUCCEEDS(cuDevSmResourceSplitByCount) SUCCEEDS(cuDevResourceGenerateDesc)
SUCCEEDS(cuCtxDetach) SUCCEEDS(cuMemcpy) MAKES(cuIpcOpenMemHandle_v2)
WEAK int cuCtxCreate_v4(void **context) { return cuCtxCreate_v2(context, 0, 0); }
WEAK int cuCtxAttach(void **context) { return cuCtxGetCurrent(context); }
WEAK int cuExternalMemoryGetMappedBuffer(void **pointer) { return cuMemAlloc_v2(pointer, 1); }

/* The scenario's host memory is static, and so is part of a module. */
WEAK int cuPointerGetAttribute(int *type, int attribute, const char *pointer)
{
    const int on_device = 2;
    *type = on_device;
    return dladdr(pointer, &(Dl_info){0}) ? GPU_INVALID_VALUE : GPU_SUCCESS;
}
#endif
/* clang-format on */
