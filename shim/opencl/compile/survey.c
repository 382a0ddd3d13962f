#include "opencl/compile/survey.h"

#include "base/hash.h"
#include "opencl/driver/devices.h"
#include "opencl/driver/programs.h"
#include "opencl/state/kept_answers.h"

#include <stdlib.h>

struct surveying {
    struct cl_call *call;
    cl_program program;
    cl_device_id device;
    cl_kernel kernel; /* the one whose turn it is */
    struct survey *survey;
};

static const cl_kernel_arg_info argument_queries[] = {
    CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_TYPE_NAME,
    CL_KERNEL_ARG_TYPE_QUALIFIER, CL_KERNEL_ARG_NAME};

static cl_int ask(const struct surveying *work, struct question question, size_t size, void *value,
                  size_t *needed)
{
    struct cl_call *call = work->call;
    if (question.topic == ABOUT_PROGRAM)
        return DRIVER(call, clGetProgramInfo)(work->program, question.name, size, value, needed);
    if (question.topic == ABOUT_BUILD)
        return DRIVER(call, clGetProgramBuildInfo)(work->program, work->device, question.name, size,
                                                   value, needed);
    if (question.topic == ABOUT_KERNEL)
        return DRIVER(call, clGetKernelInfo)(work->kernel, question.name, size, value, needed);
    return DRIVER_OF(call, work->kernel, clGetKernelArgInfo)(work->kernel, question.argument,
                                                             question.name, size, value, needed);
}

/* A refusal is an answer too, unless its cause may pass. */
static void keep_answer(const struct surveying *work, struct question question)
{
    SCOPED_TEXT(value);
    size_t size = 0;
    cl_int status = ask(work, question, 0, NULL, &size);
    if (status == CL_SUCCESS && size > 0 && text_extend(&value, size))
        status = ask(work, question, size, value.data, NULL);
    value.failed |= status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES;
    kept_answers_add(&work->survey->answers, question, status, &value);
}

static void survey_kernel(const struct surveying *work, const char *name, cl_uint position)
{
    struct cl_call *call = work->call;
    cl_uint arguments = 0;
    cl_ulong local_bytes = 0;
    size_t required[DIMENSIONS];
    DRIVER(call, clGetKernelInfo)
    (work->kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
    DRIVER(call, clGetKernelWorkGroupInfo)
    (work->kernel, work->device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
    device_required_size(call, work->device, work->kernel, required);
    const uint64_t needs[] = {arguments, local_bytes, required[0], required[1], required[2]};
    /* A sum, since Rusticl lists the kernels of one program in another order each time. */
    work->survey->interface += hash_bytes(hash_string(0, name), needs, sizeof needs);

    SCOPED_TEXT(value);
    text_append(&value, &position, sizeof position);
    kept_answers_add(&work->survey->answers, (struct question){ABOUT_POSITION, .kernel = name},
                     CL_SUCCESS, &value);
    keep_answer(work, (struct question){ABOUT_KERNEL, CL_KERNEL_ATTRIBUTES, .kernel = name});
    for (cl_uint argument = 0; argument < arguments; argument++) {
        for (size_t i = 0; i < COUNT_OF(argument_queries); i++)
            keep_answer(work,
                        (struct question){ABOUT_ARGUMENT, argument_queries[i], name, argument});
    }
}

bool survey_take(struct cl_call *call, cl_program program, cl_device_id device,
                 struct survey *survey)
{
    struct surveying work = {call, program, device, .survey = survey};
    keep_answer(&work, (struct question){ABOUT_PROGRAM, .name = CL_PROGRAM_KERNEL_NAMES});
    keep_answer(&work, (struct question){ABOUT_BUILD, .name = CL_PROGRAM_BUILD_LOG});
    keep_answer(&work, (struct question){ABOUT_BUILD, .name = CL_PROGRAM_BUILD_OPTIONS});
    cl_uint count;
    cl_kernel *kernels = program_make_kernels(call, program, &count);
    for (cl_uint i = 0; i < count; i++) {
        char *name = kernel_ask_name(call, kernels[i]);
        work.kernel = kernels[i];
        if (name && *name)
            survey_kernel(&work, name, i);
        else
            survey->answers.failed = true;
        free(name);
        DRIVER(call, clReleaseKernel)(kernels[i]);
    }
    free(kernels);
    return count > 0 && !survey->answers.failed;
}

void survey_free(struct survey *survey)
{
    text_free(&survey->answers);
}
