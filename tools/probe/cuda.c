/* Asks the CUDA driver about one device. */
#include "formats/cuda_types.h"
#include "probe/probes.h"

#include <dlfcn.h>

enum attribute {
#define ATTRIBUTE(name, number) CU_##name = (number),
#include "formats/cuda_attributes.def"
};

/* Every argument here is an int or a pointer. */
static int call(void *library, const char *name, uintptr_t first, uintptr_t second, uintptr_t third)
{
    int (*function)(uintptr_t, uintptr_t, uintptr_t) = dlsym(library, name);
    return function ? function(first, second, third) : GPU_NOT_SUPPORTED;
}

static int attribute_of(void *library, unsigned attribute, int device)
{
    int value = 0;
    call(library, "cuDeviceGetAttribute", (uintptr_t)&value, attribute, (uintptr_t)device);
    return value;
}

/* Each attribute is sent under its number. */
void probe_cuda(char **words)
{
    int device = (int)number_in(words[0]);
    void *library = open_driver((const char *const[]){"libcuda.so.1", NULL}, "cuInit");
    int number = 0;
    if (!library)
        return;
    call(library, "cuDriverGetVersion", (uintptr_t)&number, 0, 0);
    probe_send("version", "%d.%d", number / 1000, number % 1000 / 10);
    probe_send("status", "%d", call(library, "cuInit", 0, 0, 0));
    if (call(library, "cuDeviceGetCount", (uintptr_t)&number, 0, 0) != GPU_SUCCESS ||
        device >= number)
        return;
    char name[256] = "";
    size_t memory = 0;
    call(library, "cuDeviceGetName", (uintptr_t)name, sizeof name - 1, (uintptr_t)device);
    call(library, "cuDeviceTotalMem_v2", (uintptr_t)&memory, (uintptr_t)device, 0);
    probe_send("devices", "%d", number);
    probe_send("name", "%s", name);
    probe_send("memory", "%zu", memory);
    probe_send("capability", "%d.%d", attribute_of(library, CU_COMPUTE_CAPABILITY_MAJOR, device),
               attribute_of(library, CU_COMPUTE_CAPABILITY_MINOR, device));
    for (char **word = words + 1; *word; word++)
        probe_send(*word, "%d", attribute_of(library, number_in(*word), device));
}
