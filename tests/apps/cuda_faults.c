/* Meets the faults of small CUDA devices. Usage: cuda_faults launch PIECES | register | pin */
#include "drivers/fake_cuda.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCKS = 4096
};

/* A kernel that a wait has seen finish, and then launches that share the work. */
static int launch(unsigned pieces)
{
    void *module;
    void *prepare;
    void *squeeze;
    cuModuleLoadData(&module, "");
    cuModuleGetFunction(&prepare, module, "prepare");
    cuModuleGetFunction(&squeeze, module, "_Z7squeezePf");
    cuLaunchKernel(prepare, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    cuStreamSynchronize(NULL);
    unsigned blocks = BLOCKS / pieces;
    for (unsigned i = 0; i < pieces; i++)
        cuLaunchKernel(squeeze, blocks, 2, 1, 16, 8, 1, 0, NULL, NULL, NULL); /* at: launch */
    int status = cuCtxSynchronize();
    cuModuleUnload(module);
    return status;
}

static int get_pinned_memory(bool registers)
{
    static char own[4096];
    void *memory = own;
    int status = registers ? cuMemHostRegister_v2(own, sizeof own, 0)
                           : cuMemHostAlloc(&memory, sizeof own, 0);
    (registers ? cuMemHostUnregister : cuMemFreeHost)(memory);
    return status;
}

int main(int count, char **arguments)
{
    void *context;
    int status = cuInit(0);
    if (status == GPU_SUCCESS && count > 1) {
        cuCtxCreate_v2(&context, 0, 0);
        status = count > 2 ? launch((unsigned)strtoul(arguments[2], NULL, 10))
                           : get_pinned_memory(strcmp(arguments[1], "register") == 0);
        cuCtxDestroy_v2(context);
    }
    printf("%d\n", status);
    return 0;
}
