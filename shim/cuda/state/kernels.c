#include "cuda/state/kernels.h"

#include <stdlib.h>

struct named_kernel {
    struct kernel_entry entry;
    bool is_borrowed; /* and so gone, if its library has been unloaded */
    char copy[];
};

struct kernel_entry *cuda_kernel_find(const void *handle)
{
    return kernel_table_find(KERNELS_CUDA, handle);
}

static bool has_name(const void *handle, const char *name)
{
    const struct named_kernel *known = (struct named_kernel *)cuda_kernel_find(handle);
    return known && (known->entry.name == name ||
                     (!known->is_borrowed && strcmp(known->entry.name, name) == 0));
}

static void set_name(const void *handle, const char *name, bool is_borrowed)
{
    if (has_name(handle, name))
        return;
    size_t copy_size = is_borrowed ? 0 : strlen(name) + 1;
    struct named_kernel *kernel = malloc(sizeof *kernel + copy_size);
    if (!kernel)
        return;
    *kernel = (struct named_kernel){{.handle = handle, .name = name}, is_borrowed};
    if (!is_borrowed)
        kernel->entry.name = memcpy(kernel->copy, name, copy_size);
    if (!kernel_table_add(KERNELS_CUDA, &kernel->entry))
        free(kernel);
}

void cuda_kernel_copy_name(const void *handle, const char *name)
{
    set_name(handle, name, false);
}

void cuda_kernel_borrow_name(const void *handle, const char *name)
{
    set_name(handle, name, true);
}
