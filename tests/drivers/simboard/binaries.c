/* The ways in which a driver's binaries fall short of its sources. */
#include "drivers/simboard/simboard.h"

enum binary_habit {
    BINARIES_REFUSED = 1,
    BINARIES_LOSE_KERNELS, /* they build, but no kernel can be made */
    BINARIES_LOSE_DETAILS, /* the information on arguments, and the order of kernels */
    BINARIES_COME_LATE,    /* there is none until a kernel has been made, as is reported of Mali */
};

static cl_icd_dispatch before;
static _Atomic(cl_program) has_had_kernels;

static bool is_binary(cl_program program)
{
    return !source_has(program, "kernel");
}

static cl_program create_program(cl_context context, cl_uint count, const cl_device_id *devices,
                                 const size_t *sizes, const unsigned char **binaries,
                                 cl_int *statuses, cl_int *status)
{
    if (board.binaries == BINARIES_REFUSED)
        return refuse(status, CL_INVALID_BINARY);
    return before.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses,
                                            status);
}

static cl_int create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    if (board.binaries == BINARIES_LOSE_KERNELS && is_binary(program))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    if (kernels)
        has_had_kernels = program;
    cl_int status = before.clCreateKernelsInProgram(program, room, kernels, count);
    if (board.binaries == BINARIES_LOSE_DETAILS && is_binary(program) && kernels && room > 1) {
        cl_kernel first = kernels[0];
        kernels[0] = kernels[1];
        kernels[1] = first;
    }
    return status;
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                size_t size, void *value, size_t *needed)
{
    cl_program program = NULL;
    pocl.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    cl_int status = before.clGetKernelArgInfo(kernel, index, name, size, value, needed);
    bool is_lost = board.binaries == BINARIES_LOSE_DETAILS && is_binary(program);
    return status == CL_SUCCESS && is_lost ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE : status;
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t size, void *value,
                               size_t *needed)
{
    if (board.binaries == BINARIES_COME_LATE && name == CL_PROGRAM_BINARY_SIZES &&
        program != has_had_kernels)
        return ANSWER(size_t, 0);
    return before.clGetProgramInfo(program, name, size, value, needed);
}

void take_over_binaries(cl_icd_dispatch *table)
{
    if (!board.binaries)
        return;
    before = *table;
    table->clCreateProgramWithBinary = create_program;
    table->clCreateKernelsInProgram = create_kernels;
    table->clGetKernelArgInfo = get_argument_info;
    table->clGetProgramInfo = get_program_info;
}
