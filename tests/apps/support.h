/* What the test programs share. Tests find a line by a comment of the form "at: name" on it. */
#pragma once

#include "base/base.h"
#include "formats/opencl_types.h"

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(3)))
#define CHECK(call) REQUIRE((call) == CL_SUCCESS)
#define NOT_INLINED __attribute__((noinline))

struct gpu {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

static inline struct gpu gpu_open(void)
{
    struct gpu gpu;
    CHECK(clGetPlatformIDs(1, &gpu.platform, NULL));
    CHECK(clGetDeviceIDs(gpu.platform, CL_DEVICE_TYPE_ALL, 1, &gpu.device, NULL));
    gpu.context = clCreateContext(NULL, 1, &gpu.device, NULL, NULL, NULL);
    gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
    REQUIRE(gpu.queue);
    return gpu;
}

static inline void gpu_close(struct gpu gpu)
{
    CHECK(clFinish(gpu.queue));
    CHECK(clReleaseCommandQueue(gpu.queue));
    CHECK(clReleaseContext(gpu.context));
}

/* A macro, so that the line is the caller's. */
#define NEW_BUFFER(gpu, size) clCreateBuffer((gpu).context, CL_MEM_READ_WRITE, size, NULL, NULL)

static inline cl_program gpu_build(struct gpu gpu, const char *source)
{
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    return program;
}

struct scenario {
    const char *name;
    void (*run)(struct gpu gpu, long number);
};

#define SCENARIO(function)  \
    {                       \
#function, function \
    }
/* Defines a scenario, which has `gpu`, and `number` from the command line. */
#define DEFINE(name) \
    static void name(__attribute__((unused)) struct gpu gpu, __attribute__((unused)) long number)

static inline const struct scenario *find_scenario(const struct scenario *scenarios, size_t count,
                                                   const char *name)
{
    while (name && count > 0 && strcmp(scenarios[count - 1].name, name) != 0)
        count--;
    REQUIRE(name && count > 0);
    return &scenarios[count - 1];
}

/* Runs the scenario that the command line names, as in "objects recompile 100", on an OpenCL
 * device. */
static inline int run_scenario(const struct scenario *scenarios, size_t count, char **arguments)
{
    const struct scenario *scenario = find_scenario(scenarios, count, arguments[1]);
    struct gpu gpu = gpu_open();
    scenario->run(gpu, arguments[2] ? strtol(arguments[2], NULL, 10) : 0);
    gpu_close(gpu);
    return 0;
}
