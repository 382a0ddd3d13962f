/* As much of CUDA's and HIP's types as the shim needs. tests/cuda checks them against the real. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The driver, the runtime since 10.1, and HIP share these numbers. */
enum {
    GPU_SUCCESS = 0,
    GPU_INVALID_VALUE = 1,
    GPU_OUT_OF_MEMORY = 2,
    GPU_UNLOADING = 4,
    GPU_INVALID_CONFIGURATION = 9,
    GPU_STUB_LIBRARY = 34,
    GPU_INSUFFICIENT_DRIVER = 35,
    GPU_INVALID_DEVICE = 101,
    GPU_NO_CONTEXT = 201,
    GPU_NO_KERNEL_IMAGE = 209,
    GPU_UNSUPPORTED_PTX = 222,
    GPU_NOT_FOUND = 500,
    GPU_NOT_READY = 600,
    GPU_ILLEGAL_ADDRESS = 700,
    GPU_TOO_MANY_RESOURCES = 701,
    GPU_LAUNCH_TIMEOUT = 702,
    GPU_LAUNCH_FAILED = 719,
    GPU_NOT_SUPPORTED = 801,
    GPU_UNKNOWN = 999,
};

enum {
    ATTRIBUTE_THREADS_PER_BLOCK = 1,
    ATTRIBUTE_REGISTERS_PER_BLOCK = 12,
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76,
    FUNCTION_THREADS_PER_BLOCK = 0,
    FUNCTION_REGISTERS = 4,
    POINTER_MEMORY_TYPE = 2,
    LOOKUP_PER_THREAD = 2,
    STREAM_PER_THREAD = 2,
    ATTACH_GLOBAL = 1,
    MEMORY_HOST = 1,
    MEMORY_ARRAY = 3,
    MEMORY_UNIFIED = 4,
    COPY_TO_DEVICE = 1,
    COPY_TO_HOST = 2,
    COPY_ON_DEVICE = 3,
    COPY_BY_ADDRESS = 4,
    LOCATION_DEVICE = 1,
    ALLOCATION_MANAGED = 2,
    NODE_KERNEL = 0,
    NODE_COPY = 1,
    NODE_GRAPH = 4,
    NODE_ALLOCATION = 10,
    NODE_FREE = 11,
    NODE_CONDITIONAL = 13, /* only in CUDA */
    CHILD_IS_MOVED = 1,
    /* The newest release whose variants functions.def lists. */
    NEWEST_KNOWN_CUDA = 13000,
    LAST_CUDA_WITH_OLD_CODES = 10000,
    FIRST_HIP_WITH_CUDAS_NODES = 50300000,
};

/* An array's flags. */
enum {
    ARRAY_LAYERED = 0x01,
    ARRAY_CUBEMAP = 0x04,
    ARRAY_SPARSE = 0x40,
    ARRAY_DEFERRED_MAPPING = 0x80,
};

struct dim3 {
    unsigned x, y, z;
};

struct extent {
    size_t width, height, depth;
};

struct pitched_pointer {
    void *pointer;
    size_t pitch, width, height;
};

struct channel_bits {
    int x, y, z, w;
    int kind;
};

struct array_descriptor {
    size_t width, height;
    int format;
    unsigned channels;
};

struct array3d_descriptor {
    struct extent extent;
    int format;
    unsigned channels;
    unsigned flags;
};

/* The start of both the driver's and the runtime's. */
struct launch_config {
    struct dim3 grid, block;
    size_t shared_bytes; /* in the driver's, only the low half */
    void *stream;
};

struct memory_location {
    int type, id;
};

/* The start of CUmemAllocationProp, and of each API's properties of a pool. */
struct allocation_properties {
    int type, handle_types;
    struct memory_location location;
};

/* The start of each API's description of external memory. */
struct external_memory {
    int type;
    void *handle[2];
    uint64_t size;
};

struct ipc_handle {
    char bytes[64];
};

/* Only its size matters. */
struct egl_frame {
    struct pitched_pointer planes[3];
    unsigned descriptions[45];
};

/* The runtime's, and the driver's before CUDA 12, end before `kernel`. */
struct kernel_node {
    void *function;
    struct dim3 grid, block;
    unsigned shared_bytes;
    void **arguments, **extra;
    void *kernel, *context; /* for a node that has no function */
};

/* The start of CUgraphNodeParams, as it is when its type is NODE_GRAPH. */
struct child_node {
    int type, reserved[3];
    void *graph;
    int ownership;
};

struct hip_kernel_node {
    struct dim3 block;
    void **extra;
    void *function;
    struct dim3 grid;
    void **arguments;
    unsigned shared_bytes;
};

struct copy_side {
    size_t x_bytes, y;
    int memory_type;
    char *host;
    uintptr_t device;
    void *array;
    size_t pitch;
};

struct copy2d {
    struct copy_side from, to;
    size_t width_bytes, height;
};

struct copy3d_side {
    size_t x_bytes, y, z, level;
    int memory_type;
    char *host;
    uintptr_t device;
    void *array, *context;
    size_t pitch, height;
};

struct copy3d {
    struct copy3d_side from, to;
    struct extent extent; /* its width is in bytes */
};

struct runtime_copy3d_side {
    void *array;
    size_t x, y, z;
    struct pitched_pointer memory;
};

struct runtime_copy3d {
    struct runtime_copy3d_side from, to;
    struct extent extent; /* its width is in elements if either side is an array */
    int direction;
};
