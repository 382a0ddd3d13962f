/* Opens the first of the libraries on its command line that it can, and counts the platforms. */
#include "apps/support.h"

#include <dlfcn.h>

int main(int count, char **arguments)
{
    void *library = NULL;
    for (int i = 1; i < count && !library; i++)
        library = dlopen(arguments[i], RTLD_NOW);
    if (!library) {
        puts(dlerror());
        return 1;
    }
    REQUIRE(!dlerror());
    cl_uint platforms = 0;
    __typeof__(&clGetPlatformIDs) list = dlsym(library, "clGetPlatformIDs");
    CHECK(list(0, NULL, &platforms));
    printf("%u platform\n", platforms);
    return 0;
}
