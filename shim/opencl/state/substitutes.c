#include "opencl/state/substitutes.h"

#include <stdatomic.h>

void substitute_set(struct cl_call *call, struct program *program, cl_program substitute)
{
    if (!program->release) {
        DRIVER(call, clRetainProgram)(program->handle);
        program->release = DRIVER(call, clReleaseProgram);
    }
    program->substitute = substitute;
}

/* OpenCL forbids it, but some drivers allow it, and programs rely on them. */
static bool may_build_with_kernels(struct cl_call *call, const struct program *program)
{
    struct build_set *builds = program_ref_builds(program);
    const struct build *build = build_set_newest(builds);
    cl_int status = DRIVER(call, clBuildProgram)(program->substitute, 0, NULL,
                                                 build ? build->options : NULL, NULL, NULL);
    build_set_unref(builds);
    return status != CL_INVALID_OPERATION;
}

bool substitute_drop(struct cl_call *call, struct program *program)
{
    if (program->substitute && program->kernel_count > 0 && !may_build_with_kernels(call, program))
        return false;
    cl_program substitute = atomic_exchange(&program->substitute, NULL);
    if (substitute)
        program->release(substitute);
    return true;
}

cl_program substitute_or_own(cl_program handle)
{
    const struct program *program = program_find(handle);
    cl_program substitute = program ? program->substitute : NULL;
    return substitute ? substitute : handle;
}
