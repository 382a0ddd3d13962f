/* As much of CUDA's interface as the shim needs. tests/cuda/headers.cpp checks it against the real
 * one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The driver, the runtime since 10.1, and HIP share these numbers. */
enum {
    GPU_SUCCESS = 0,
    GPU_INVALID_VALUE = 1,
    GPU_OUT_OF_MEMORY = 2,
    GPU_UNLOADING = 4,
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
    GPU_ASSERT = 710,
    GPU_STACK_ERROR = 714, /* from here to the next, all are faults of a kernel */
    GPU_LAUNCH_FAILED = 719,
    GPU_NOT_SUPPORTED = 801,
};

enum {
    ATTRIBUTE_THREADS_PER_BLOCK = 1,
    ATTRIBUTE_REGISTERS_PER_BLOCK = 12,
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76,
    FUNCTION_REGISTERS = 4,
    LOOKUP_PER_THREAD = 2,
    STREAM_PER_THREAD = 2,
    ATTACH_GLOBAL = 1,
    MEMORY_HOST = 1,
    MEMORY_ARRAY = 3,
    MEMORY_UNIFIED = 4,
    COPY_TO_DEVICE = 1,
    COPY_TO_HOST = 2,
    /* The newest release whose variants functions.def lists. */
    NEWEST_KNOWN_CUDA = 13000,
};

/* The formats of an array's elements that are wider than a byte. */
enum {
    FORMAT_UINT16 = 0x02,
    FORMAT_UINT32 = 0x03,
    FORMAT_INT16 = 0x09,
    FORMAT_INT32 = 0x0A,
    FORMAT_HALF = 0x10,
    FORMAT_FLOAT = 0x20,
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
};

/* The start of both the driver's and the runtime's. */
struct launch_config {
    struct dim3 grid, block;
    size_t shared_bytes; /* in the driver's, only the low half */
    void *stream;
};

/* The start of CUmemAllocationProp. */
struct allocation_properties {
    int type, handle_types, location_type, location_id;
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
