/* Making kernels, and setting their arguments. */
#include "opencl/state/kernels.h"

#include "opencl/api/handlers.h"
#include "opencl/api/kept_queries.h"
#include "opencl/api/objects.h"
#include "opencl/api/omissions.h"
#include "opencl/driver/programs.h"
#include "opencl/state/linked.h"
#include "opencl/state/substitutes.h"
#include "record/build_times.h"

#include <stdlib.h>

static void track(struct cl_call *call, cl_kernel handle, const char *name, cl_program program)
{
    object_made(call, handle, KIND_KERNEL);
    struct kernel *kernel = kernel_made(handle, name, program);
    if (kernel)
        kernel->setters_epoch = linked_follow(call);
}

static void track_unnamed(struct cl_call *call, cl_kernel handle, cl_program program)
{
    char *name = kernel_ask_name(call, handle);
    track(call, handle, name, program);
    free(name);
}

static void count_time(cl_kernel handle, uint64_t duration_ns)
{
    const struct kernel *kernel = kernel_find(handle);
    const struct build *build = kernel ? build_set_newest(kernel->builds) : NULL;
    if (build)
        build_times_add_kernel(build->times, kernel->name, duration_ns);
}

cl_kernel cl_create_kernel(struct cl_call *call, cl_program program, const char *name,
                           cl_int *status)
{
    cl_program code = substitute_or_own(program);
    uint64_t start_ns = clock_ns();
    cl_kernel handle = CALL_DRIVER(call, clCreateKernel, code, name, status);
    uint64_t duration_ns = clock_ns() - start_ns;
    if (handle) {
        track(call, handle, name, program);
        count_time(handle, duration_ns);
    } else if (*status == CL_INVALID_KERNEL_NAME || *status == CL_INVALID_PROGRAM_EXECUTABLE) {
        call->subject = name;
    }
    if (*status == CL_INVALID_KERNEL_NAME && name)
        omissions_explain(call, program, name);
    return handle;
}

cl_int cl_create_all_kernels(struct cl_call *call, cl_program program, cl_uint room,
                             cl_kernel *handles, cl_uint *count)
{
    /* A program that runs them all, or counts its way to one, would not notice a gap. */
    if (omissions_explain(call, program, NULL))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    cl_uint own_count = 0;
    if (handles && !count)
        count = &own_count;
    cl_program code = substitute_or_own(program);
    uint64_t start_ns = clock_ns();
    cl_int status = CALL_DRIVER(call, clCreateKernelsInProgram, code, room, handles, count);
    uint64_t duration_ns = clock_ns() - start_ns;
    cl_uint made = status == CL_SUCCESS && handles ? MIN(room, *count) : 0;
    for (cl_uint i = 0; i < made; i++)
        track_unnamed(call, handles[i], program);
    kept_order_restore(handles, made);
    if (made > 0)
        count_time(handles[0], duration_ns);
    return status;
}

cl_kernel cl_clone_kernel(struct cl_call *call, cl_kernel source, cl_int *status)
{
    cl_kernel handle = CALL_DRIVER(call, clCloneKernel, source, status);
    const struct kernel *original = handle ? kernel_find(source) : NULL;
    if (original) {
        object_made(call, handle, KIND_KERNEL);
        kernel_cloned(handle, original);
    } else if (handle) {
        track_unnamed(call, handle, NULL);
    }
    return handle;
}

cl_int cl_get_kernel_info(struct cl_call *call, cl_kernel handle, cl_kernel_info name, size_t size,
                          void *value, size_t *needed)
{
    struct reply reply = {size, value, .needed = needed};
    if (kept_reply_for_kernel(handle, (struct question){ABOUT_KERNEL, .name = name}, &reply))
        return reply.status;
    cl_int status = CALL_DRIVER(call, clGetKernelInfo, handle, name, size, value, needed);
    bool gives_program = status == CL_SUCCESS && value && name == CL_KERNEL_PROGRAM;
    const struct kernel *kernel = gives_program ? kernel_find(handle) : NULL;
    /* The kernel may be from a substitute that a later build has dropped. */
    if (kernel && kernel->program && kernel->program->release)
        memcpy(value, &kernel->program->handle, sizeof(cl_program));
    return object_queried(status, name, size, value);
}

cl_int cl_get_argument_info(struct cl_call *call, cl_kernel handle, cl_uint index,
                            cl_kernel_arg_info name, size_t size, void *value, size_t *needed)
{
    struct reply reply = {size, value, .needed = needed};
    if (kept_reply_for_kernel(handle, (struct question){ABOUT_ARGUMENT, name, NULL, index}, &reply))
        return reply.status;
    return CALL_DRIVER(call, clGetKernelArgInfo, handle, index, name, size, value, needed);
}

/* The record to note an argument in, if the driver took it. */
static struct kernel *after_setting(struct cl_call *call, cl_kernel handle, cl_int status)
{
    struct kernel *kernel = kernel_find(handle);
    if (kernel && status != CL_SUCCESS)
        call->subject = kernel->name;
    return status == CL_SUCCESS ? kernel : NULL;
}

static void note_value(const struct cl_call *call, struct arguments *arguments, size_t position,
                       cl_uint key, size_t size, const void *value)
{
    enum argument_form form = value ? ARGUMENT_VALUE : ARGUMENT_SIZE_ONLY;
    arguments_set(arguments, position, &(struct argument){call->real, key, form, .size = size},
                  value);
}

cl_int cl_set_argument(struct cl_call *call, cl_kernel handle, cl_uint index, size_t size,
                       const void *value)
{
    cl_int status = CALL_DRIVER(call, clSetKernelArg, handle, index, size, value);
    struct kernel *kernel = after_setting(call, handle, status);
    if (kernel)
        note_value(call, &kernel->arguments, index, index, size, value);
    if (value && size == sizeof(cl_mem) &&
        (status == CL_SUCCESS || status == CL_INVALID_MEM_OBJECT)) {
        const void *memory;
        memcpy(&memory, value, sizeof memory);
        cl_call_note_handle(call, memory);
        cl_call_check_released(call);
    }
    return status;
}

cl_int cl_set_pointer_argument(struct cl_call *call, cl_kernel handle, cl_uint index,
                               const void *pointer)
{
    cl_int status = CALL_DRIVER(call, clSetKernelArgSVMPointer, handle, index, pointer);
    struct kernel *kernel = after_setting(call, handle, status);
    if (kernel)
        arguments_set(&kernel->arguments, index,
                      &(struct argument){call->real, index, .form = ARGUMENT_POINTER}, pointer);
    return status;
}

cl_int cl_set_execution_info(struct cl_call *call, cl_kernel handle, cl_kernel_exec_info name,
                             size_t size, const void *value)
{
    cl_int status = CALL_DRIVER(call, clSetKernelExecInfo, handle, name, size, value);
    struct kernel *kernel = after_setting(call, handle, status);
    if (kernel)
        note_value(call, &kernel->execution_info, arguments_position(&kernel->execution_info, name),
                   name, size, value);
    return status;
}
