/* The names of CUDA's and HIP's kernels, in the kernel table. */
#pragma once

#include "cuda/driver/call.h"
#include "record/kernel_table.h"

/* Only so many are kept. A handle that has not been used for long may lose its name. */
void cuda_kernel_copy_name(const void *handle, const char *name);
/* For a name that lasts as long as its handle. A library may register a hundred thousand. */
void cuda_kernel_borrow_name(const void *handle, const char *name);
/* Asks the driver for the name of one of its functions, which must be sound. */
void cuda_kernel_ask_name(const struct cuda_call *call, const void *function);
/* Gives `alias` the name of `handle`, if that is known. */
void cuda_kernel_alias(const void *alias, const void *handle);

/* NULL if its name is not known. The entry and its name stay safe to use. */
struct kernel_entry *cuda_kernel_find(const void *handle);
