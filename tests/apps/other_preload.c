/* Someone else's LD_PRELOAD, which hooks dlsym() and one OpenCL function, and counts their uses. */
#include "formats/opencl_types.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static int buffers;
static int lookups;

static void *next(void *handle, const char *name)
{
    void *(*libc)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    void *(*chained)(void *, const char *) = libc(RTLD_NEXT, "dlsym");
    void *volatile found = chained(handle, name);
    return found;
}

void *dlsym(void *restrict handle, const char *restrict name)
{
    lookups += strcmp(name, "clCreateBuffer") == 0;
    return next(handle, name);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    buffers++;
    return ((__typeof__(&clCreateBuffer))next(RTLD_NEXT, "clCreateBuffer"))(context, flags, size,
                                                                            host, status);
}

__attribute__((destructor)) static void print_counts(void)
{
    if (buffers + lookups > 0)
        printf("buffers %d, lookups %s\n", buffers, lookups ? "seen" : "none");
}
