/* Builds programs from source, and prints all that can be seen of them. */
#include "apps/support.h"

enum {
    ITEMS = 2048,
    GROUP = 1024,
};

static const char *source =
    "#warning kept in the log\n"
    "kernel void k(global uint *restrict out) { out[get_global_id(0)] = V + get_local_id(0); }\n"
    "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void other(constant float4 *in) {}\n";

/* Prints the status, the size and the bytes. The last three arguments of the query are added. */
#define SHOW(query, ...)                                                          \
    do {                                                                          \
        unsigned char value[4096] = {0};                                          \
        size_t size = 0;                                                          \
        cl_int status = query(__VA_ARGS__, sizeof value - 1, value, &size);       \
        printf("%s(%s): %d, %zu bytes, ", #query, #__VA_ARGS__, status, size);    \
        for (size_t i = 0; i < size; i++)                                         \
            printf(value[i] >= ' ' && value[i] <= '~' ? "%c" : "\\%o", value[i]); \
        printf("\n");                                                             \
    } while (0)

static void show_program(struct gpu gpu, cl_program program)
{
    static const cl_program_info of_program[] = {CL_PROGRAM_SOURCE, CL_PROGRAM_NUM_DEVICES,
                                                 CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES,
                                                 CL_PROGRAM_REFERENCE_COUNT};
    static const cl_program_build_info of_build[] = {
        CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BINARY_TYPE, CL_PROGRAM_BUILD_OPTIONS};
    for (size_t query = 0; query < COUNT_OF(of_program); query++)
        SHOW(clGetProgramInfo, program, of_program[query]);
    for (size_t query = 0; query < COUNT_OF(of_build); query++)
        SHOW(clGetProgramBuildInfo, program, gpu.device, of_build[query]);
    SHOW(clGetContextInfo, gpu.context, CL_CONTEXT_REFERENCE_COUNT);
    /* The rest of the log names a temporary file. */
    char log[4096] = "";
    CHECK(clGetProgramBuildInfo(program, gpu.device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    printf("the log has the warning: %d\n", strstr(log, "kept in the log") != NULL);
    printf("too little room: %d\n",
           clGetProgramBuildInfo(program, gpu.device, CL_PROGRAM_BUILD_OPTIONS, 1, log, NULL));
}

static void show_kernels(cl_program program)
{
    cl_kernel kernels[2];
    CHECK(clCreateKernelsInProgram(program, 2, kernels, NULL));
    for (size_t each = 0; each < COUNT_OF(kernels); each++) {
        SHOW(clGetKernelInfo, kernels[each], CL_KERNEL_FUNCTION_NAME);
        SHOW(clGetKernelInfo, kernels[each], CL_KERNEL_ATTRIBUTES);
        for (cl_uint query = CL_KERNEL_ARG_ADDRESS_QUALIFIER; query <= CL_KERNEL_ARG_NAME; query++)
            SHOW(clGetKernelArgInfo, kernels[each], 0, query);
        SHOW(clGetKernelArgInfo, kernels[each], 1, CL_KERNEL_ARG_NAME);
        CHECK(clReleaseKernel(kernels[each]));
    }
}

static void show_launch(struct gpu gpu, cl_kernel kernel)
{
    cl_uint out[ITEMS];
    cl_mem buffer = NEW_BUFFER(gpu, sizeof out);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 0,
                                 NULL, NULL));
    CHECK(clEnqueueReadBuffer(gpu.queue, buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    for (cl_uint i = 0; i < ITEMS; i++)
        REQUIRE(out[i] == out[0] + i % GROUP);
    printf("V is %u\n", out[0]);
}

static cl_program build(struct gpu gpu)
{
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &gpu.device, "-DV=1 -cl-kernel-arg-info", NULL, NULL));
    return program;
}

DEFINE(queries)
{
    cl_program program = build(gpu);
    show_program(gpu, program);
    show_kernels(program);

    /* Only a kernel holds the program, and then only the handle that the kernel gave. */
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_program owner = NULL;
    CHECK(clReleaseProgram(program));
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &owner, NULL));
    REQUIRE(owner == program);
    CHECK(clRetainProgram(owner));
    CHECK(clReleaseKernel(kernel));
    kernel = clCreateKernel(owner, "k", NULL);
    CHECK(clReleaseProgram(owner));
    show_launch(gpu, kernel);
    CHECK(clReleaseKernel(kernel));
}

DEFINE(second_build)
{
    cl_program program = build(gpu);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    printf("with a kernel: %d\n", clBuildProgram(program, 0, NULL, "-DV=2", NULL, NULL));
    CHECK(clReleaseKernel(kernel));
    CHECK(clBuildProgram(program, 0, NULL, "-DV=2", NULL, NULL));
    kernel = clCreateKernel(program, "k", NULL);
    show_launch(gpu, kernel);
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
}

DEFINE(on_every_call)
{
    for (long call = 0; call < number; call++) {
        cl_program program = build(gpu);
        cl_kernel kernel = clCreateKernel(program, "k", NULL);
        show_launch(gpu, kernel);
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseProgram(program));
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {SCENARIO(queries), SCENARIO(second_build),
                                                SCENARIO(on_every_call)};
    (void)count;
    return run_scenario(scenarios, COUNT_OF(scenarios), arguments);
}
