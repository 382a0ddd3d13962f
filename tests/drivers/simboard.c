/* What the ICD Loader sees: one platform, whose dispatch table ends where its version does. */
#include "drivers/simboard/simboard.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

static cl_platform_id platform;

/* The table is in the order of the versions. */
static void empty_later_slots(cl_icd_dispatch *table)
{
    size_t kept = board.version >= 12
                      ? offsetof(cl_icd_dispatch, clCreateCommandQueueWithProperties)
                  : board.version == 11 ? offsetof(cl_icd_dispatch, clCreateSubDevices)
                                        : offsetof(cl_icd_dispatch, clSetEventCallback);
    memset((char *)table + kept, 0, sizeof *table - kept);
}

static void take_over_pocl(void)
{
    const char *other = getenv("SIMBOARD_ENGINE");
    void *library = dlopen(other ? other : "libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        give_up("cannot load the driver that runs the kernels", dlerror());
    __typeof__(&clGetExtensionFunctionAddress) look_up =
        dlsym(library, "clGetExtensionFunctionAddress");
    ((clIcdGetPlatformIDsKHR_fn)look_up("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    size_t into_page = (uintptr_t)table % (size_t)getpagesize();
    mprotect((char *)table - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE);
    pocl = *table;
    take_over_queries(table);
    take_over_memory(table);
    take_over_sources(table);
    take_over_binaries(table);
    take_over_compiler(table);
    take_over_queues(table);
    take_over_launches(table);
    if (is_strict())
        empty_later_slots(table);
}

static cl_int list_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    if (!platform) {
        choose_board();
        take_over_pocl();
    }
    if (platforms && room > 0)
        platforms[0] = platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static cl_int get_platform_info(cl_platform_id id, cl_platform_info name, size_t size, void *value,
                                size_t *needed)
{
    return (*(cl_icd_dispatch **)id)->clGetPlatformInfo(id, name, size, value, needed);
}

__attribute__((visibility("default"))) void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return list_platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? get_platform_info : NULL;
}
