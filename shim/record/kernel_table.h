/* The kernel table: for each kernel handle of any API, its name and its record in the trace. */
#pragma once

#include "base/hash_table.h"
#include "formats/trace.h"

/* Handles of different APIs may be equal. */
enum kernel_api {
    KERNELS_OPENCL,
    KERNELS_CUDA,
    KERNEL_API_COUNT
};

/* The API owns it, and may make it the first member of a record of its own. */
struct kernel_entry {
    const void *handle;
    const char *name;
    struct trace_kernel *record;   /* NULL until its first launch */
    struct kernel_entry *replaced; /* had the handle before; a thread may still be reading it */
    UT_hash_handle hh;
};

/* Adds an entry, in place of any with the same handle. False when out of memory. */
bool kernel_table_add(enum kernel_api api, struct kernel_entry *entry);
/* Each returns NULL for an unknown handle. */
struct kernel_entry *kernel_table_find(enum kernel_api api, const void *handle);
struct kernel_entry *kernel_table_take(enum kernel_api api, const void *handle);

void kernel_count_launch(struct kernel_entry *kernel);
