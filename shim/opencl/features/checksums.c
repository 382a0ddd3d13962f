#include "opencl/features/checksums.h"

#include "record/checksums.h"

#include <stdlib.h>

void checksum_buffer(struct cl_call *call, cl_command_queue queue, cl_mem buffer,
                     const char *kernel, cl_uint argument)
{
    size_t size = 0;
    DRIVER(call, clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    void *data = size > 0 ? malloc(size) : NULL;
    if (data && DRIVER(call, clFinish)(queue) == CL_SUCCESS &&
        DRIVER(call, clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL) ==
            CL_SUCCESS)
        checksum_record(&call->base.origin, kernel, argument, one_row(data, size));
    free(data);
}

static void checksum_arguments(struct launch *launch)
{
    const struct kernel *kernel = launch->kernel;
    if (!launch_is_under_way(launch))
        return;
    for (cl_uint i = 0; i < kernel->arguments.count && checksums_are_wanted(); i++) {
        const void *handle = argument_as_handle(&kernel->arguments.items[i]);
        if (handle && ledger_kind_of(handle) == KIND_BUFFER)
            checksum_buffer(launch->call, launch->queue, (cl_mem)handle, kernel->name, i);
    }
}

const struct launch_observer checksum_observer = {.after = checksum_arguments};
