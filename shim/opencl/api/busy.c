/*
 * The entries of the two busiest calls. The usual call needs no more than a copy or a count, and
 * ends here. Any other is handed over to its wrapper, with the driver's answer if there is one.
 */
#include "opencl/api/entry.h"
#include "opencl/state/kernels.h"
#include "record/counters.h"
#include "rules/active.h"

#define ASK_DRIVER(library, name, ...)                            \
    __extension__({                                               \
        call_in_progress.library = library;                       \
        call_in_progress.function = &opencl_functions[ID_##name]; \
        cl_int answer = CL(library, name)(__VA_ARGS__);           \
        call_in_progress.library = NULL;                          \
        answer;                                                   \
    })

#define HAND_OVER(name, is_answered, answer, ...)                                       \
    (cl_handover = (struct handover){__builtin_return_address(0), is_answered, answer}, \
     name##_wrapper(__VA_ARGS__))

/* NULL unless this is the program's own call, by a known way, and need not be logged. */
static inline const struct library *usual_library(double ticket, size_t id)
{
    return call_in_progress.library || settings.calls ? NULL : ticket_library(ticket, id);
}

cl_int clSetKernelArg_entry(double ticket, cl_kernel handle, cl_uint index, size_t size,
                            const void *value)
{
    const struct library *library = usual_library(ticket, ID_clSetKernelArg);
    struct kernel *kernel = kernel_if_recent(handle);
    if (!library || !kernel)
        return HAND_OVER(clSetKernelArg, false, 0, ticket, handle, index, size, value);
    cl_int status = ASK_DRIVER(library, clSetKernelArg, handle, index, size, value);
    if (status == CL_SUCCESS && arguments_update(&kernel->arguments, index, size, value) &&
        !is_released(argument_as_handle(&kernel->arguments.items[index])))
        return CL_SUCCESS;
    return HAND_OVER(clSetKernelArg, true, status, ticket, handle, index, size, value);
}

static inline bool needs_only_counting(const struct kernel *kernel)
{
    return kernel && !(kernel->program && kernel->program->decisions) &&
           settings.timing != SWITCH_ON && !settings.checksums && !rules_mention(RULE_FINISH) &&
           !rules_mention(RULE_CHECK_BEFORE_LAUNCH);
}

cl_int clEnqueueNDRangeKernel_entry(double ticket, cl_command_queue queue, cl_kernel handle,
                                    cl_uint dimensions, const size_t *offset, const size_t *global,
                                    const size_t *local, cl_uint wait_count,
                                    const cl_event *wait_list, cl_event *event)
{
    const struct library *library = usual_library(ticket, ID_clEnqueueNDRangeKernel);
    struct kernel *kernel = kernel_if_recent(handle);
    if (!library || wait_list || event || is_released(queue) || !needs_only_counting(kernel))
        return HAND_OVER(clEnqueueNDRangeKernel, false, 0, ticket, queue, handle, dimensions,
                         offset, global, local, wait_count, wait_list, event);
    cl_int status = ASK_DRIVER(library, clEnqueueNDRangeKernel, queue, handle, dimensions, offset,
                               global, local, wait_count, NULL, NULL);
    if (status == CL_SUCCESS && counter_add_known_launch(&kernel->record))
        return CL_SUCCESS;
    return HAND_OVER(clEnqueueNDRangeKernel, true, status, ticket, queue, handle, dimensions,
                     offset, global, local, wait_count, NULL, NULL);
}
