/* Starts as a program with twenty small libraries of kernels does: builds each, and launches it. */
#include "apps/support.h"

enum {
    PROGRAMS = 20,
    ITEMS = 256,
    GROUP = 64,
};

#define SOURCE                                                    \
    "kernel void sum(global float *out) {\n"                      \
    "    local float part[64];\n"                                 \
    "    size_t item = get_local_id(0);\n"                        \
    "    part[item] = get_global_id(0) * %d.0f;\n"                \
    "    for (size_t step = 32; step > 0; step /= 2) {\n"         \
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"                     \
    "        if (item < step) part[item] += part[item + step];\n" \
    "    }\n"                                                     \
    "    if (item == 0) out[get_group_id(0)] = part[0];\n"        \
    "}\n"

int main(void)
{
    struct gpu gpu = gpu_open();
    cl_mem buffer = NEW_BUFFER(gpu, ITEMS / GROUP * sizeof(float));
    for (int factor = 1; factor <= PROGRAMS; factor++) {
        char source[sizeof SOURCE + 16];
        float sum;
        snprintf(source, sizeof source, SOURCE, factor);
        cl_program program = gpu_build(gpu, source);
        cl_kernel kernel = clCreateKernel(program, "sum", NULL);
        CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
        CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP},
                                     0, NULL, NULL));
        CHECK(clEnqueueReadBuffer(gpu.queue, buffer, CL_TRUE, 0, sizeof sum, &sum, 0, NULL, NULL));
        REQUIRE((int)sum == factor * GROUP * (GROUP - 1) / 2);
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseProgram(program));
    }
    CHECK(clReleaseMemObject(buffer));
    gpu_close(gpu);
    return 0;
}
