#include "opencl/api/omissions.h"

#include <stdlib.h>

static bool replace(struct program *program, struct text *lines)
{
    if (lines->length == 0)
        return !lines->failed;
    free(program->omissions);
    return (program->omissions = text_take(lines)) != NULL;
}

bool omissions_keep(struct program *program, struct omissions omissions)
{
    SCOPED_TEXT(lines);
    for (size_t i = 0; i < omissions.count; i++)
        text_printf(&lines, "%s %s\n", omissions.items[i].kernel, omissions.items[i].reason);
    return replace(program, &lines);
}

void omissions_inherit(cl_program linked, cl_uint count, const cl_program *inputs)
{
    SCOPED_TEXT(lines);
    struct program *program = program_find(linked);
    for (cl_uint i = 0; program && i < count; i++) {
        const struct program *input = program_find(inputs[i]);
        if (input && input->omissions)
            text_add(&lines, input->omissions);
    }
    if (program)
        replace(program, &lines);
}

bool omissions_explain(struct cl_call *call, cl_program handle, const char *name)
{
    const struct program *program = program_find(handle);
    const char *line = program ? program->omissions : NULL;
    while (line && *line && name && !(starts_with(line, name) && line[strlen(name)] == ' '))
        line = strchr(line, '\n') + 1;
    if (!line || !*line)
        return false;
    const char *reason = strchr(line, ' ') + 1;
    diagnosis_add_cause(&call->diagnosis, "The kernel %.*s was left out of the build: %.*s.",
                        (int)(reason - 1 - line), line, (int)strcspn(reason, "\n"), reason);
    diagnosis_add_advice(&call->diagnosis,
                         name ? "It cannot run on this device as it is written. If less precision "
                                "will do, use float, and write literals as in 0.1f."
                              : "Make the other kernels by name, with clCreateKernel.");
    return true;
}
