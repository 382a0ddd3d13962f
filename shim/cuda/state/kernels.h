/* The names of CUDA's and HIP's kernels, in the kernel table. */
#pragma once

#include "record/kernel_table.h"

/* A handle that is given another name gets a new entry. Entries are never freed. */
void cuda_kernel_copy_name(const void *handle, const char *name);
/* For a name that lasts as long as its handle. A library may register a hundred thousand. */
void cuda_kernel_borrow_name(const void *handle, const char *name);

/* NULL if its name is not known. */
struct kernel_entry *cuda_kernel_find(const void *handle);
