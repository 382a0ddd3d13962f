/*
 * Builds sources that a small compiler may reject: dialect WAY SOURCE OPTIONS [WAY SOURCE
 * OPTIONS]... After each, it checks that the program looks as it was made, and prints what its
 * kernel k computes.
 */
#include "apps/support.h"

enum {
    ITEMS = 128,
    GROUP = 64,
};

static int callbacks;

static void on_built(cl_program program, void *device)
{
    cl_build_status status;
    CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                NULL));
    callbacks += status == CL_BUILD_SUCCESS ? 1 : 100;
}

static cl_program from_source(struct gpu gpu, const char *source)
{
    return clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
}

static void check_queries(struct gpu gpu, cl_program program, const char *source,
                          const char *options)
{
    char text[4096];
    cl_uint references;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL));
    REQUIRE(strcmp(text, source) == 0);
    CHECK(clGetProgramBuildInfo(program, gpu.device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text,
                                NULL));
    /* PoCL answers with the options as it has rewritten them, but it never takes this one. */
    REQUIRE(strcmp(text, options) == 0 || !strstr(options, "CL2.0"));
    CHECK(clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references,
                           NULL));
    REQUIRE(references == 1);
}

static cl_program linked(struct gpu gpu, cl_program program, const char *options)
{
    const char *name = "embedded.h";
    cl_program header = from_source(gpu, "#define EMBEDDED 7\ntypedef double embedded_wide;\n");
    CHECK(clCompileProgram(program, 0, NULL, options, 1, &header, &name, NULL, NULL));
    cl_program whole = clLinkProgram(gpu.context, 0, NULL, "", 1, &program, NULL, NULL, NULL);
    CHECK(clReleaseProgram(header));
    CHECK(clReleaseProgram(program));
    return whole;
}

static cl_program reloaded(struct gpu gpu, cl_program program, const char *options)
{
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    CHECK(clReleaseProgram(program));
    program = clCreateProgramWithBinary(gpu.context, 1, &gpu.device, &size,
                                        (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    CHECK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

/* Takes over the program, and releases it before the launch. */
static void run(struct gpu gpu, cl_program program)
{
    cl_uint results[ITEMS];
    cl_program owner;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    REQUIRE(kernel);
    CHECK(clReleaseProgram(program));
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &owner, NULL));
    REQUIRE(owner == program);
    cl_mem out = NEW_BUFFER(gpu, sizeof results);
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out));
    CHECK(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 0,
                                 NULL, NULL));
    CHECK(clEnqueueReadBuffer(gpu.queue, out, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL));
    for (size_t i = 0; i < ITEMS; i++)
        printf("%u%c", results[i], i + 1 < ITEMS ? ' ' : '\n');
    CHECK(clReleaseMemObject(out));
    CHECK(clReleaseKernel(kernel));
}

static void print_errors_of_spare(cl_program program)
{
    cl_int by_name;
    cl_uint count;
    REQUIRE(!clCreateKernel(program, "spare", &by_name));
    printf("spare %d, all %d\n", by_name, clCreateKernelsInProgram(program, 0, NULL, &count));
}

static void try_one(struct gpu gpu, const char *way, const char *source, const char *options)
{
    cl_program program = from_source(gpu, source);
    bool has_callback = strcmp(way, "callback") == 0;
    if (strcmp(way, "probe") == 0) {
        printf("probe %d\n", clBuildProgram(program, 0, NULL, options, NULL, NULL));
        CHECK(clReleaseProgram(program));
        return;
    }
    if (strcmp(way, "link") == 0) {
        run(gpu, linked(gpu, program, options));
        return;
    }
    callbacks = 0;
    CHECK(clBuildProgram(program, 0, NULL, options, has_callback ? on_built : NULL,
                         has_callback ? gpu.device : NULL));
    REQUIRE(callbacks == has_callback);
    check_queries(gpu, program, source, options);
    if (strcmp(way, "spare") == 0)
        print_errors_of_spare(program);
    run(gpu, strcmp(way, "binary") == 0 ? reloaded(gpu, program, options) : program);
}

int main(int count, char **arguments)
{
    struct gpu gpu = gpu_open();
    for (int i = 1; i + 2 < count; i += 3)
        try_one(gpu, arguments[i], arguments[i + 1], arguments[i + 2]);
    gpu_close(gpu);
    return 0;
}
