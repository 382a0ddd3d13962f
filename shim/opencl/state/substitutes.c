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

bool substitute_drop(struct program *program)
{
    if (program->substitute && program->kernel_count > 0)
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
