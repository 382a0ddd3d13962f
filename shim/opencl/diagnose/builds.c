/* Builds that fail: their options, their first error, and what the device lacks. */
#include "clc/build_failure.h"
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"
#include "opencl/driver/programs.h"

#include <stdlib.h>

#define EXCERPT(excerpt) (excerpt).length, (excerpt).start
#define VERSION(number) (number) / 10, (number) % 10

bool are_options_refused(cl_int status)
{
    return status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
           status == CL_INVALID_LINKER_OPTIONS;
}

static void explain_extension(struct diagnosis **diagnosis, struct lack lack)
{
    if (lack.feature)
        diagnosis_add_cause(diagnosis, "The program uses %s, and the device lacks %.*s.",
                            lack.feature, EXCERPT(lack.name));
    else
        diagnosis_add_cause(diagnosis, "The program uses %.*s, and the device lacks it.",
                            EXCERPT(lack.name));
    if (lack.instead)
        diagnosis_add_advice(diagnosis, "Use %s instead. ", lack.instead);
    diagnosis_add_advice(diagnosis, "Put code that this device need not run under #ifdef %.*s.",
                         EXCERPT(lack.name));
}

/* api/adapted_builds.c adds the rule, where there is one that is exact. */
static void explain(struct diagnosis **diagnosis, const struct failed_build *build)
{
    struct lack lack = build_find_lack(build);
    switch (lack.kind) {
    case LACK_STANDARD:
        diagnosis_add_cause(diagnosis,
                            "The build asks for %.*s, and the device has OpenCL C %u.%u.",
                            EXCERPT(lack.name), VERSION(build->language));
        diagnosis_add_advice(diagnosis, "Leave %.*s out, if the source needs nothing newer.",
                             EXCERPT(lack.name));
        break;
    case LACK_OPTION:
        diagnosis_add_cause(diagnosis, "The device's compiler does not accept the option %.*s.",
                            EXCERPT(lack.name));
        diagnosis_add_advice(diagnosis, "Leave %.*s out, if no result depends on it.",
                             EXCERPT(lack.name));
        break;
    case LACK_EXTENSION:
        explain_extension(diagnosis, lack);
        break;
    case LACK_BUILT_IN:
        diagnosis_add_cause(
            diagnosis,
            "The program uses %.*s, which came with OpenCL C 2.0, and the device has %u.%u.",
            EXCERPT(lack.name), VERSION(build->language));
        diagnosis_add_advice(diagnosis, "Write that code with the functions of OpenCL C %u.%u.",
                             VERSION(build->language));
        break;
    case LACK_IMAGES:
        diagnosis_add_cause(diagnosis, "The program uses images, and the device has none.");
        diagnosis_add_advice(diagnosis, "Use buffers instead.");
        break;
    case LACK_UNKNOWN:
        break;
    }
}

static void ask_device(struct cl_call *call, cl_device_id device, struct failed_build *build,
                       struct text *extensions)
{
    build->extensions = device_text(call, device, CL_DEVICE_EXTENSIONS, extensions);
    build->version = device_version(call, device, CL_DEVICE_VERSION);
    build->has_images = !build->version || device_number(call, device, CL_DEVICE_IMAGE_SUPPORT);
    /* 1.0 lacks this query, and 3.0 answers it with the last version that it has in full. */
    build->language = device_version(call, device, CL_DEVICE_OPENCL_C_VERSION);
    if (build->language == 0 || build->version >= 30)
        build->language = build->version;
}

void diagnose_build(struct cl_call *call, cl_int status, cl_program program,
                    const cl_device_id *devices, const char *options)
{
    bool is_link = status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_LINKER_OPTIONS;
    if (!is_link && !are_options_refused(status) && status != CL_BUILD_PROGRAM_FAILURE &&
        status != CL_COMPILE_PROGRAM_FAILURE)
        return;
    char *log = program ? program_ask_log(call, program) : NULL;
    struct failed_build build = {options ? options : "", log ? log : "",
                                 are_options_refused(status), .has_images = true};
    SCOPED_TEXT(extensions);
    cl_device_id targets[MAX_PROGRAM_DEVICES] = {devices ? devices[0] : NULL};
    if (!devices && program)
        DRIVER(call, clGetProgramInfo)(program, CL_PROGRAM_DEVICES, sizeof targets, targets, NULL);
    if (targets[0])
        ask_device(call, targets[0], &build, &extensions);
    explain(&call->diagnosis, &build);

    struct excerpt error = log_first_error(build.log);
    if (error.length > 0)
        diagnosis_add_clue(&call->diagnosis, 0, "The log says: %.*s", EXCERPT(error));
    const char *given = build.options + strspn(build.options, " \t\n");
    diagnosis_add_clue(&call->diagnosis, 0,
                       *given ? "The options were: %s" : "There were no options%s", given);
    free(log);
}
