/*
 * With -DPLUGIN, a library that leaks a buffer through the ICD Loader that it is linked with.
 * Without, a host with no OpenCL of its own, which has each plugin leak 100 bytes more than the
 * last. $DEEPBIND says how it opens them, and $UNLOAD has it close each before the next.
 */
#include "apps/support.h"

#include <dlfcn.h>

#ifdef PLUGIN

void leak(size_t size);

void leak(size_t size)
{
    struct gpu gpu = gpu_open();
    REQUIRE(NEW_BUFFER(gpu, size)); /* at: plugin */
    gpu_close(gpu);
}

#else

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW | (getenv("DEEPBIND") ? RTLD_DEEPBIND : 0));
        REQUIRE(plugin);
        void (*leak)(size_t) = dlsym(plugin, "leak");
        leak(100 * (size_t)i); /* at: host */
        if (getenv("UNLOAD"))
            dlclose(plugin);
    }
    return 0;
}

#endif
