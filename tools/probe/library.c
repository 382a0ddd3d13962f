/* Loads one library by itself, as an ICD Loader would. */
#include "formats/opencl_types.h"
#include "probe/probes.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#define FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))

static void *icd_entry(void *library)
{
    __typeof__(&clGetExtensionFunctionAddress) look_up =
        FUNCTION(library, clGetExtensionFunctionAddress);
    if (!look_up)
        return NULL;
    return look_up("clIcdGetPlatformIDsKHR") ?: dlsym(library, "clIcdGetPlatformIDsKHR");
}

/* "api" is whether a program could call it, and "icd" whether an ICD Loader could. */
static void *load(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        /* An ICD Loader binds lazily, so a missing function matters only if it is called. */
        probe_send("unbound", "%s", dlerror());
        library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    }
    if (!library) {
        probe_send("unloadable", "%s", dlerror());
        return NULL;
    }
    void *api = dlsym(library, "clGetPlatformIDs");
    Dl_info where;
    if (dladdr(api ? api : dlsym(library, "clGetExtensionFunctionAddress"), &where))
        probe_send("library", "%s", where.dli_fname);
    probe_send("api", "%d", api && dlsym(library, "clCreateContext"));
    probe_send("icd", "%d", icd_entry(library) != NULL);
    return library;
}

void probe_library(char **words)
{
    load(words[0]);
}

/* Also starts the driver, to learn whether it has a device, and of which kind. */
void probe_driver(char **words)
{
    void *library = load(words[0]);
    if (!library)
        return;
    cl_icd_dispatch exported = {.clGetPlatformIDs = FUNCTION(library, clGetPlatformIDs),
                                .clGetDeviceIDs = FUNCTION(library, clGetDeviceIDs),
                                .clGetDeviceInfo = FUNCTION(library, clGetDeviceInfo)};
    void *icd = icd_entry(library);
    __typeof__(&clGetPlatformIDs) list = icd ? icd : (void *)exported.clGetPlatformIDs;
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    if (!list || list(1, &platform, &count) != CL_SUCCESS || count == 0)
        return;
    const cl_icd_dispatch *table = icd ? *(cl_icd_dispatch **)platform : &exported;
    cl_device_id device = NULL;
    cl_device_type type = 0;
    if (!table->clGetDeviceIDs || !table->clGetDeviceInfo ||
        table->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, &count) != CL_SUCCESS)
        return;
    table->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    probe_send("devices", "%u", count);
    probe_send("only CPUs", "%d", count == 1 && (type & CL_DEVICE_TYPE_CPU));
}
