#include "opencl/state/kernels.h"

#include "opencl/api/entry.h"
#include "opencl/api/hooks.h"
#include "opencl/api/objects.h"
#include "opencl/compile/variants.h"
#include "runtime/locks.h"

#include <stdatomic.h>
#include <stdlib.h>

static struct table kernels;
static struct table_entry *spare;
PER_THREAD struct kernel *kernel_shortcuts[1 << SHORTCUT_BITS];

struct kernel *kernel_look_up(cl_kernel handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    return (struct kernel *)table_find(&kernels, handle);
}

struct kernel *kernel_take(cl_kernel handle)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct kernel *kernel = (struct kernel *)table_find(&kernels, handle);
    if (kernel) {
        table_remove(&kernels, &kernel->entry);
        kernel->live_handle = NULL;
    }
    return kernel;
}

struct program *kernel_discard(struct cl_call *call, struct kernel *kernel)
{
    while (kernel->stand_ins) {
        struct stand_in *stand_in = kernel->stand_ins;
        kernel->stand_ins = stand_in->next;
        DRIVER(call, clReleaseKernel)(stand_in->handle);
        free(stand_in);
    }
    arguments_free(&kernel->arguments);
    arguments_free(&kernel->execution_info);
    free(kernel->name);
    struct program *orphan = kernel->program ? program_leave(kernel->program) : NULL;
    SCOPED_LOCK(LOCK_PROGRAMS);
    kernel->entry.next = spare;
    spare = &kernel->entry;
    return orphan;
}

static struct kernel *add_record(cl_kernel handle, char *name, struct program *program)
{
    SCOPED_LOCK(LOCK_PROGRAMS);
    struct kernel *kernel = spare ? (struct kernel *)spare : calloc(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    spare = spare ? spare->next : NULL;
    kernel->entry.key = handle;
    kernel->name = name;
    kernel->program = program;
    kernel->record = NULL;
    if (!table_insert(&kernels, &kernel->entry)) {
        kernel->entry.next = spare;
        spare = &kernel->entry;
        return NULL;
    }
    kernel->live_handle = handle;
    return kernel;
}

char *kernel_ask_name(struct cl_call *call, cl_kernel handle)
{
    size_t size = 0;
    DRIVER(call, clGetKernelInfo)(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
    char *name = calloc(1, size + 1);
    if (name)
        DRIVER(call, clGetKernelInfo)(handle, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    return name;
}

/* Takes over `name`. */
static struct kernel *track(struct cl_call *call, cl_kernel handle, cl_program owner, char *name)
{
    object_made(call, handle, KIND_KERNEL);
    /* A record whose end we missed is abandoned: what it refers to may be gone. */
    kernel_take(handle);
    struct program *program = name ? program_join(owner) : NULL;
    struct kernel *kernel = name ? add_record(handle, name, program) : NULL;
    if (!kernel) {
        free(name);
        if (program && program_leave(program))
            program_discard(call, program);
    }
    return kernel;
}

cl_kernel cl_create_kernel(struct cl_call *call, cl_program program, const char *name,
                           cl_int *status)
{
    cl_kernel handle = CALL_DRIVER(call, clCreateKernel, program, name, status);
    if (handle)
        track(call, handle, program, strdup(name));
    else if (*status == CL_INVALID_KERNEL_NAME || *status == CL_INVALID_PROGRAM_EXECUTABLE)
        call->subject = name;
    return handle;
}

cl_int cl_create_all_kernels(struct cl_call *call, cl_program program, cl_uint room,
                             cl_kernel *handles, cl_uint *count)
{
    cl_uint own_count = 0;
    if (handles && !count)
        count = &own_count;
    cl_int status = CALL_DRIVER(call, clCreateKernelsInProgram, program, room, handles, count);
    for (cl_uint i = 0; status == CL_SUCCESS && handles && i < MIN(room, *count); i++)
        track(call, handles[i], program, kernel_ask_name(call, handles[i]));
    return status;
}

cl_kernel cl_clone_kernel(struct cl_call *call, cl_kernel source, cl_int *status)
{
    cl_kernel handle = CALL_DRIVER(call, clCloneKernel, source, status);
    if (!handle)
        return NULL;
    const struct kernel *original = kernel_find(source);
    const void *owner = original && original->program ? original->program->entry.key : NULL;
    struct kernel *clone = track(call, handle, (cl_program)owner, kernel_ask_name(call, handle));
    if (clone && original) {
        arguments_copy(&clone->arguments, &original->arguments);
        arguments_copy(&clone->execution_info, &original->execution_info);
    }
    return handle;
}

/* The record to note an argument in, if the driver took it. */
static struct kernel *after_setting(struct cl_call *call, cl_kernel handle, cl_int status)
{
    struct kernel *kernel = kernel_find(handle);
    if (kernel && status != CL_SUCCESS)
        call->subject = kernel->name;
    return status == CL_SUCCESS ? kernel : NULL;
}

cl_int cl_set_argument(struct cl_call *call, cl_kernel handle, cl_uint index, size_t size,
                       const void *value)
{
    cl_int status = CALL_DRIVER(call, clSetKernelArg, handle, index, size, value);
    struct kernel *kernel = after_setting(call, handle, status);
    if (kernel && !arguments_update(&kernel->arguments, index, size, value)) {
        struct argument argument = {call->real, index, value ? ARGUMENT_VALUE : ARGUMENT_SIZE_ONLY,
                                    .size = size};
        arguments_set(&kernel->arguments, index, argument, value);
    }
    if (value && size == sizeof(cl_mem) &&
        (status == CL_SUCCESS || status == CL_INVALID_MEM_OBJECT)) {
        const void *memory;
        memcpy(&memory, value, sizeof memory);
        cl_call_note_handle(call, memory);
        if (call->released)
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
                      (struct argument){call->real, index, .form = ARGUMENT_POINTER}, pointer);
    return status;
}

cl_int cl_set_execution_info(struct cl_call *call, cl_kernel handle, cl_kernel_exec_info name,
                             size_t size, const void *value)
{
    cl_int status = CALL_DRIVER(call, clSetKernelExecInfo, handle, name, size, value);
    struct kernel *kernel = after_setting(call, handle, status);
    if (kernel) {
        struct argument info = {call->real, name, value ? ARGUMENT_VALUE : ARGUMENT_SIZE_ONLY,
                                .size = size};
        arguments_set(&kernel->execution_info, arguments_position(&kernel->execution_info, name),
                      info, value);
    }
    return status;
}

struct stand_in *kernel_borrow_stand_in(struct cl_call *call, struct kernel *kernel,
                                        const struct variant *variant)
{
    for (struct stand_in *known = kernel->stand_ins; known; known = known->next) {
        if (known->variant == variant && !atomic_exchange(&known->is_busy, true))
            return known;
    }
    struct stand_in *fresh = malloc(sizeof *fresh);
    cl_kernel handle =
        fresh ? DRIVER(call, clCreateKernel)(variant->handle, kernel->name, NULL) : NULL;
    if (!handle) {
        free(fresh);
        return NULL;
    }
    SCOPED_LOCK(LOCK_PROGRAMS);
    *fresh = (struct stand_in){kernel->stand_ins, variant, handle, .is_busy = true};
    kernel->stand_ins = fresh;
    return fresh;
}

void kernel_note_referrer(const struct kernel *kernel, struct object_link event)
{
    for (size_t i = 0; i < kernel->arguments.count; i++) {
        const void *handle = argument_as_handle(&kernel->arguments.items[i]);
        if (handle)
            ledger_note_referrer(handle, event);
    }
}

struct subject kernel_subject(const struct kernel *kernel, const struct device *device)
{
    return (struct subject){
        .device = &device->identity,
        .kernel = kernel ? kernel->name : NULL,
        .fingerprint = kernel && kernel->program ? program_fingerprint(kernel->program) : 0,
    };
}
