/* For the cross builds: a launch that needs a repair, and leaks by linking, by dlsym() and in CUDA.
 */
#include "apps/support.h"
#include "drivers/fake_cuda.h"

#include <dlfcn.h>

NOT_INLINED static void leak(struct gpu gpu)
{
    __typeof__(&clCreateBuffer) looked_up =
        dlsym(dlopen("libOpenCL.so", RTLD_NOW), "clCreateBuffer");
    REQUIRE(NEW_BUFFER(gpu, 1));                       /* at: linked */
    REQUIRE(looked_up(gpu.context, 0, 2, NULL, NULL)); /* at: looked-up */
}

NOT_INLINED static void leak_in_cuda(void)
{
    void *memory;
    uint64_t handle;
    struct pitched_pointer block;
    CHECK(cudaMalloc3D(&block, (struct extent){100, 2, 3})); /* at: cuda */
    CHECK(cuMemAddressReserve(&memory, 64, 0, NULL, 0));
    CHECK(cuMemCreate(&handle, 64, (const int[8]){0}, 0));
    CHECK(cuMemMap(memory, 64, 0, handle, 0));
    CHECK(cuMemRelease(handle));
    CHECK(cuMemUnmap(memory, 64));
    CHECK(cuMemAddressFree(memory, 64));
}

/* With the argument "dlsym", the launch is by dlsym() too. */
int main(int count, char **arguments)
{
    struct gpu gpu = gpu_open();
    size_t size = 1024;
    cl_program program =
        gpu_build(gpu, "__kernel void k(__global int *o) { *o = get_local_id(0); }");
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    __typeof__(&clEnqueueNDRangeKernel) launch = clEnqueueNDRangeKernel;
    if (count > 1 && strcmp(arguments[1], "dlsym") == 0)
        launch = dlsym(dlopen("libOpenCL.so", RTLD_NOW), "clEnqueueNDRangeKernel");
    printf("%d\n", launch(gpu.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL));
    leak(gpu); /* at: main */
    leak_in_cuda();
    REQUIRE(!dlsym(RTLD_DEFAULT, "clCreatePipe") && dlsym(RTLD_NEXT, "puts"));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    gpu_close(gpu);
    return 0;
}
