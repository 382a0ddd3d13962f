/*
 * Builds, and the ways in which they fail. While there is a FIFO at $SIMBOARD_GATE, the compiler
 * waits for a writer to open and close that.
 */
#include "drivers/simboard/simboard.h"

#include <pthread.h>
#include <stdio.h>

void crash_at(enum compiler_stage stage, cl_program program)
{
    if (board.compiler_crashes == stage && source_has(program, "gpushim"))
        abort();
    if (board.compiler_exits == stage && source_has(program, "gpushim"))
        exit(1);
}

static void wait_at_gate(void)
{
    const char *path = getenv("SIMBOARD_GATE");
    FILE *gate = path ? fopen(path, "re") : NULL;
    if (!gate)
        return;
    while (fgetc(gate) != EOF)
        continue;
    fclose(gate);
}

struct background_build {
    cl_program program;
    char *options;
    program_callback callback;
    void *data;
};

static void *run_in_background(void *context)
{
    struct background_build *build = context;
    wait_at_gate();
    pocl.clBuildProgram(build->program, 0, NULL, build->options, NULL, NULL);
    build->callback(build->program, build->data);
    pocl.clReleaseProgram(build->program);
    free(build->options);
    free(build);
    return NULL;
}

static cl_int build_in_background(struct background_build model)
{
    pthread_t thread;
    struct background_build *build = malloc(sizeof *build);
    if (!build)
        abort();
    *build = model;
    pocl.clRetainProgram(build->program);
    pthread_create(&thread, NULL, run_in_background, build);
    pthread_detach(thread);
    return CL_SUCCESS;
}

/* Options that came after the board's version. PoCL refuses by itself those that nobody knows. */
static bool has_later_option(const char *options)
{
    if (!options || !is_strict())
        return false;
    const char *standard = strstr(options, "-cl-std=CL");
    if (standard &&
        strtod(standard + strlen("-cl-std=CL"), NULL) * 10 > (double)board.version + 0.5)
        return true;
    return strstr(options, "-cl-uniform-work-group-size") || strstr(options, "-cl-no-subgroup-ifp");
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback callback, void *data)
{
    bool is_probe = source_has(program, "gpushim_took");
    witness("built %s\n", is_probe ? "probe" : source_has(program, "kernel") ? "source" : "binary");
    if (board.fragile && is_probe)
        return CL_BUILD_PROGRAM_FAILURE;
    if (has_later_option(options))
        return CL_INVALID_BUILD_OPTIONS;
    if (board.asynchronous && callback)
        return build_in_background(
            (struct background_build){program, strdup(options ? options : ""), callback, data});
    wait_at_gate();
    crash_at(STAGE_BUILD, program);
    precompile(program, options);
    cl_int status = pocl.clBuildProgram(program, count, devices, options, callback, data);
    return board.rebuilds && status == CL_INVALID_OPERATION ? CL_SUCCESS : status;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    crash_at(STAGE_KERNEL, program);
    return pocl.clCreateKernel(program, name, status);
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **names, program_callback callback, void *data)
{
    if (has_later_option(options))
        return CL_INVALID_COMPILER_OPTIONS;
    return pocl.clCompileProgram(program, count, devices, options, header_count, headers, names,
                                 callback, data);
}

/* PoCL fails this for a program that it was never asked to build. */
static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t size, void *value, size_t *needed)
{
    cl_build_status state = CL_BUILD_ERROR;
    pocl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof state, &state,
                               NULL);
    if (name == CL_PROGRAM_BUILD_LOG && state == CL_BUILD_NONE)
        return ANSWER_TEXT("");
    return pocl.clGetProgramBuildInfo(program, device, name, size, value, needed);
}

void take_over_compiler(cl_icd_dispatch *table)
{
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clCreateKernel = create_kernel;
}
