/* Uses no GPU, and prints what the dynamic linker tells it, which the shim must not change. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static void look_up(const char *label, void *handle, const char *name)
{
    errno = EDOM;
    void *found = dlsym(handle, name);
    int error = errno;
    const char *problem = dlerror();
    const char *cause = problem ? strstr(problem, "undefined symbol") : "no error";
    printf("%s %s: %s, errno %d, %s\n", label, name, found ? "found" : "null", error,
           cause ? cause : problem);
}

int main(void)
{
    static const char *const names[] = {
        "puts", "no_such_function", "clFinish", "clSVMAllocARM", "cudaMalloc", "cuInit", "cuOther"};
    void *maths = dlopen("libm.so.6", RTLD_NOW);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        look_up("default", RTLD_DEFAULT, names[i]);
        look_up("next", RTLD_NEXT, names[i]);
        look_up("libm", maths, names[i]);
    }
    printf("OpenCL is %s\n",
           dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD) ? "loaded" : "absent");
    return 0;
}
