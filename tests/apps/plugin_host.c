/* Runs each plugin that it is given, and unloads it, so that the next may get its addresses. */
#include "apps/support.h"

#include <dlfcn.h>

int main(int count, char **arguments)
{
    struct gpu gpu = gpu_open();
    for (int i = 1; i < count; i++) {
        void *plugin = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        REQUIRE(plugin);
        int (*run)(cl_context, int) = dlsym(plugin, "plugin_run");
        REQUIRE(run(gpu.context, 100 * i) == 0); /* at: host */
        dlclose(plugin);
    }
    gpu_close(gpu);
    return 0;
}
