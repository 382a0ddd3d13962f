#include "opencl/driver/programs.h"

#include "opencl/driver/devices.h"

#include <stdlib.h>

void program_add_log(struct cl_call *call, cl_program handle, cl_device_id device, struct text *log)
{
    size_t size = 0;
    DRIVER(call, clGetProgramBuildInfo)(handle, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *room = text_extend(log, size);
    if (!room)
        return;
    DRIVER(call, clGetProgramBuildInfo)(handle, device, CL_PROGRAM_BUILD_LOG, size, room, NULL);
    text_truncate(log, strlen(log->data));
}

char *program_ask_log(struct cl_call *call, cl_program handle)
{
    SCOPED_TEXT(log);
    size_t count;
    cl_context context = NULL;
    DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, NULL);
    cl_device_id *devices = context_devices(call, context, &count);
    for (size_t i = 0; i < count && log.length == 0; i++)
        program_add_log(call, handle, devices[i], &log);
    free(devices);
    return text_take(&log);
}

bool program_lacks_code(struct cl_call *call, cl_program handle, cl_device_id device)
{
    cl_build_status status = CL_BUILD_SUCCESS;
    DRIVER(call, clGetProgramBuildInfo)
    (handle, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    return status == CL_BUILD_ERROR || status == CL_BUILD_IN_PROGRESS;
}

size_t program_binary_sizes(struct cl_call *call, cl_program handle, cl_device_id *devices,
                            size_t *sizes)
{
    size_t room = MAX_PROGRAM_DEVICES * sizeof(cl_device_id);
    size_t used = 0;
    if (DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_DEVICES, room, devices, &used) !=
        CL_SUCCESS)
        return 0;
    size_t count = MIN(used, room) / sizeof(cl_device_id);
    cl_int status = DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_BINARY_SIZES,
                                                   count * sizeof *sizes, sizes, &used);
    /* PoCL leaves out the devices that it has not built for, so the lists would not match. */
    return status == CL_SUCCESS && used == count * sizeof *sizes ? count : 0;
}

static cl_uint count_references(struct cl_call *call, cl_context context)
{
    cl_uint count = 0;
    DRIVER(call, clGetContextInfo)(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

cl_uint program_context_references(struct cl_call *call, cl_context context)
{
    const char *source = " ";
    cl_uint before = count_references(call, context);
    cl_program trial = DRIVER(call, clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    cl_uint after = count_references(call, context);
    if (trial)
        DRIVER(call, clReleaseProgram)(trial);
    return after > before;
}

bool program_ask_binary(struct cl_call *call, cl_program handle, cl_device_id device,
                        struct text *binary)
{
    cl_device_id devices[MAX_PROGRAM_DEVICES];
    size_t sizes[MAX_PROGRAM_DEVICES];
    char *binaries[MAX_PROGRAM_DEVICES];
    struct text rooms[MAX_PROGRAM_DEVICES] = {0};
    size_t count = program_binary_sizes(call, handle, devices, sizes);
    bool is_read = false;
    for (size_t i = 0; i < count; i++)
        is_read |= devices[i] == device && sizes[i] > 0;
    /* Room for all of them, since older drivers do not skip a null. */
    for (size_t i = 0; i < count; i++) {
        binaries[i] = text_extend(&rooms[i], sizes[i]);
        is_read &= binaries[i] != NULL;
    }
    is_read = is_read &&
              DRIVER(call, clGetProgramInfo)(handle, CL_PROGRAM_BINARIES, count * sizeof *binaries,
                                             binaries, NULL) == CL_SUCCESS;
    size_t start = binary->length;
    for (size_t i = 0; i < count; i++) {
        if (is_read && devices[i] == device)
            text_append(binary, binaries[i], sizes[i]);
        text_free(&rooms[i]);
    }
    return binary->length > start && !binary->failed;
}

cl_kernel *program_make_kernels(struct cl_call *call, cl_program handle, cl_uint *count)
{
    *count = 0;
    DRIVER(call, clCreateKernelsInProgram)(handle, 0, NULL, count);
    cl_kernel *kernels = *count > 0 ? calloc(*count, sizeof(cl_kernel)) : NULL;
    if (!kernels ||
        DRIVER(call, clCreateKernelsInProgram)(handle, *count, kernels, NULL) != CL_SUCCESS)
        *count = 0;
    return kernels;
}

char *kernel_ask_name(struct cl_call *call, cl_kernel handle)
{
    size_t size = 0;
    DRIVER(call, clGetKernelInfo)(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = calloc(1, size + 1);
    if (name)
        DRIVER(call, clGetKernelInfo)(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    return name;
}
