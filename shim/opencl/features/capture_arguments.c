#include "opencl/features/capture_arguments.h"

#include "opencl/features/capture_memory.h"
#include "opencl/state/setters.h"

/* CL_KERNEL_ARG_ADDRESS_*, or 0 if the driver does not say. */
static cl_kernel_arg_address_qualifier address_space(const struct launch *launch, cl_uint index)
{
    cl_kernel_arg_address_qualifier space = 0;
    DRIVER_OF(launch->call, launch->handle, clGetKernelArgInfo)
    (launch->handle, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    return space;
}

static bool is_for_memory(cl_kernel_arg_address_qualifier space)
{
    return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

static struct capture_argument opaque(struct capture_draft *draft, cl_uint index, const char *what)
{
    draft_obstacle(draft, "argument %u is %s", (unsigned)index, what);
    return (struct capture_argument){.kind = CAPTURE_OPAQUE};
}

static struct capture_argument of_sampler(struct cl_call *call, cl_sampler sampler)
{
#define ASK(name) ASK_NUMBER(call, clGetSamplerInfo, cl_uint, sampler, name)
    return (struct capture_argument){
        .kind = CAPTURE_SAMPLER,
        .normalized_coordinates = ASK(CL_SAMPLER_NORMALIZED_COORDS),
        .addressing_mode = ASK(CL_SAMPLER_ADDRESSING_MODE),
        .filter_mode = ASK(CL_SAMPLER_FILTER_MODE),
    };
#undef ASK
}

static struct capture_argument of_pointer(struct capture_draft *draft,
                                          const struct argument *argument)
{
    struct capture_argument made = {.kind = CAPTURE_SVM_POINTER};
    uintptr_t pointer = (uintptr_t)argument->small[0];
    if (pointer == 0)
        return (struct capture_argument){.kind = CAPTURE_NULL};
    if (!draft_svm(draft, pointer, &made.memory))
        return opaque(draft, argument->key, "a pointer to memory whose size is not known");
    made.offset = pointer - draft->model.memory.items[made.memory].address;
    return made;
}

static struct capture_argument of_value(struct capture_draft *draft,
                                        const struct argument *argument,
                                        cl_kernel_arg_address_qualifier space)
{
    void *handle = (void *)argument_as_handle(argument);
    enum trace_kind kind = handle ? ledger_kind_of(handle) : KIND_COUNT;
    if (kind == KIND_SAMPLER)
        return of_sampler(draft->call, handle);
    if ((kind == KIND_BUFFER && space != CL_KERNEL_ARG_ADDRESS_PRIVATE) || kind == KIND_IMAGE)
        return (struct capture_argument){CAPTURE_MEMORY, .memory = draft_memory(draft, handle)};
    if (kind == KIND_PIPE || kind == KIND_QUEUE)
        return opaque(draft, argument->key, kind == KIND_PIPE ? "a pipe" : "a queue");
    if (is_for_memory(space))
        return handle ? opaque(draft, argument->key, "memory that the program does not hold")
                      : (struct capture_argument){.kind = CAPTURE_NULL};
    const void *value = argument->large ? argument->large : argument->small;
    return (struct capture_argument){CAPTURE_VALUE,
                                     {value, argument->size},
                                     .may_be_null =
                                         space == 0 && argument->size == sizeof(cl_mem) && !handle};
}

static struct capture_argument describe(struct capture_draft *draft, const struct launch *launch,
                                        const struct argument *argument)
{
    if (argument->form == ARGUMENT_UNSET)
        return (struct capture_argument){.kind = CAPTURE_UNSET};
    if (argument->form == ARGUMENT_POINTER)
        return of_pointer(draft, argument);
    cl_kernel_arg_address_qualifier space = address_space(launch, argument->key);
    if (argument->form == ARGUMENT_VALUE)
        return of_value(draft, argument, space);
    if (is_for_memory(space))
        return (struct capture_argument){.kind = CAPTURE_NULL};
    return (struct capture_argument){CAPTURE_LOCAL, .size = argument->size,
                                     .may_be_null = space == 0 && argument->size == sizeof(cl_mem)};
}

/* Pointers that are stored in memory would have to keep their addresses. */
static void check_execution_info(struct capture_draft *draft, const struct arguments *info)
{
    for (size_t i = 0; i < info->count; i++) {
        const struct argument *item = &info->items[i];
        bool lists_pointers = item->key == CL_KERNEL_EXEC_INFO_SVM_PTRS ||
                              item->key == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM;
        if (lists_pointers && item->size > 0)
            draft_obstacle(draft, "its kernel follows pointers that are stored in shared memory");
    }
}

void draft_arguments(struct capture_draft *draft, const struct launch *launch)
{
    const struct arguments *set = &launch->kernel->arguments;
    if (set->is_incomplete)
        arena_fail(&draft->arena, "out of memory");
    size_t count =
        ASK_NUMBER(draft->call, clGetKernelInfo, cl_uint, launch->handle, CL_KERNEL_NUM_ARGS);
    for (size_t i = 0; i < MAX(count, set->count); i++) {
        const struct argument unset = {0};
        ARENA_PUSH(&draft->arena, draft->model.arguments,
                   describe(draft, launch, i < set->count ? &set->items[i] : &unset));
    }
    draft_trim_memory(draft);
    check_execution_info(draft, &launch->kernel->execution_info);
    const char *doubt = setters_doubt(draft->call, launch->kernel);
    if (doubt)
        draft_obstacle(draft, "%s", doubt);
}
