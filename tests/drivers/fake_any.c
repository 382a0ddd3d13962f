/*
 * A library with every CUDA and HIP function that the shim exports. Most do nothing and write
 * nothing, so the caller fills in its own handles. What it models is the last error of a runtime:
 * CUDA's is replaced by a failure, and up to ROCm 6 HIP's is replaced by every status. ROCm 7 keeps
 * both, and gives the second to hipExtGetLastError().
 *
 * The Makefile gives each exported name a weak definition that calls fake_answer().
 */
#include "base/base.h"
#include "formats/cuda_types.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* The test sets these. */
int fake_status;        /* of the next call that is not one of the questions below */
int fake_questions;     /* the status of those questions which may fail */
int fake_keeps_success; /* as HIP does, up to ROCm 6 */
int fake_last_error;
int fake_last_status;
int fake_device;
void *fake_context;
void *fake_capturing;

/* A graph is an array of these, which ends with a type of -1. */
struct node {
    intptr_t type;
    void *content; /* a kernel, a copy, or another graph */
};

/* Device memory is from DEVICE_START to DEVICE_END, in blocks of BLOCK bytes. */
enum {
    DEVICE_START = 0x100000,
    DEVICE_END = 0x200000,
    BLOCK = 0x1000,
};

static int remember(int status)
{
    fake_last_status = status;
    if (status != GPU_SUCCESS || fake_keeps_success)
        fake_last_error = status;
    return status;
}

int fake_answer(const char *name)
{
    int status = fake_status;
    fake_status = GPU_SUCCESS;
    return starts_with(name, "cu") && !starts_with(name, "cuda") ? status : remember(status);
}

static int take(int *kept)
{
    int status = *kept;
    *kept = GPU_SUCCESS;
    return status;
}

static int get_nodes(struct node *graph, void **nodes, size_t *count)
{
    for (*count = 0; graph && graph[*count].type >= 0; ++*count) {
        if (nodes)
            nodes[*count] = &graph[*count];
    }
    return GPU_SUCCESS;
}

static bool is_on_device(uintptr_t address)
{
    return address >= DEVICE_START && address < DEVICE_END;
}

/* clang-format off */
int cudaGetLastError(void) { return take(&fake_last_error); }
int cudaPeekAtLastError(void) { return fake_last_error; }
int cudaGetDevice(int *device) { *device = fake_device; return remember(0); }
int cudaDriverGetVersion(int *version) { *version = 13000; return remember(0); }
int cudaRuntimeGetVersion(int *version) { *version = 13000; return remember(0); }
int cudaStreamIsCapturing(void *stream, int *state) { *state = stream == fake_capturing; return remember(fake_questions); }

int hipGetLastError(void) { return take(&fake_last_error); }
int hipExtGetLastError(void) { return take(fake_keeps_success ? &fake_last_error : &fake_last_status); }
int hipPeekAtLastError(void) { return remember(fake_last_error); }
int hipGetDevice(int *device) { *device = fake_device; return remember(0); }
int hipRuntimeGetVersion(int *version) { *version = 60200000; return remember(0); }
int hipDeviceGetName(char *name, int size, int device) { snprintf(name, (size_t)size, "Fake AMD GPU"); return remember(fake_questions); }
int hipDeviceTotalMem(size_t *bytes, int device) { *bytes = 1 << 30; return remember(fake_questions); }
int hipStreamIsCapturing(void *stream, int *state) { *state = stream == fake_capturing; return remember(fake_questions); }
int hipMemGetAddressRange(uintptr_t *start, size_t *size, uintptr_t address) { return remember(is_on_device(address) ? (*start = address / BLOCK * BLOCK, 0) : GPU_NOT_FOUND); }
int hipGraphGetNodes(void *graph, void **nodes, size_t *count) { return remember(fake_questions ? fake_questions : get_nodes(graph, nodes, count)); }
int hipGraphNodeGetType(struct node *node, int *type) { *type = (int)node->type; return remember(0); }
int hipGraphKernelNodeGetParams(struct node *node, struct hip_kernel_node *kernel) { kernel->function = node->content; return remember(0); }
int hipGraphChildGraphNodeGetGraph(struct node *node, void **graph) { *graph = node->content; return remember(0); }

int cuDeviceGetName(char *name, int size, int device) { snprintf(name, (size_t)size, "Fake GPU"); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) { *value = attribute == ATTRIBUTE_THREADS_PER_BLOCK ? 1024 : attribute == ATTRIBUTE_REGISTERS_PER_BLOCK ? 65536 : 0; return 0; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { *value = attribute == FUNCTION_REGISTERS ? 32 : 256; return 0; }
int cuCtxGetDevice(int *device) { *device = fake_device; return 0; }
int cuCtxGetCurrent(void **context) { *context = fake_context; return 0; }
int cuStreamIsCapturing(void *stream, int *state) { *state = stream == fake_capturing; return 0; }
int cuPointerGetAttribute(int *type, int attribute, uintptr_t address) { return is_on_device(address) ? (*type = 2, 0) : GPU_INVALID_VALUE; }
int cuArray3DGetDescriptor_v2(struct array3d_descriptor *shape, void *array) { *shape = (struct array3d_descriptor){.format = 0x20, .channels = 2}; return 0; }
int cuGraphGetNodes(void *graph, void **nodes, size_t *count) { return get_nodes(graph, nodes, count); }
int cuGraphNodeGetType(struct node *node, int *type) { *type = (int)node->type; return 0; }
int cuGraphKernelNodeGetParams_v2(struct node *node, struct kernel_node *kernel) { kernel->function = node->content; return 0; }
int cuGraphMemcpyNodeGetParams(struct node *node, struct copy3d *copy) { *copy = *(struct copy3d *)node->content; return 0; }
int cuGraphChildGraphNodeGetGraph(struct node *node, void **graph) { *graph = node->content; return 0; }
/* clang-format on */
