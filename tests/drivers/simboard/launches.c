/* The limits of launches, and what a board does with one that is over them. */
#include "base/hash.h"
#include "drivers/simboard/simboard.h"

#include <unistd.h>

struct name {
    char text[256];
};

static struct name name_of(cl_kernel kernel)
{
    struct name name = {""};
    pocl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name.text, name.text, NULL);
    return name;
}

static cl_program program_of(cl_kernel kernel)
{
    cl_program program = NULL;
    pocl.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    return program;
}

static size_t limit_of(cl_kernel kernel)
{
    if (board.tight_limit && source_has(program_of(kernel), "gpushim"))
        return board.tight_limit;
    struct name name = name_of(kernel);
    size_t measured = strcmp(name.text, "light") == 0   ? board.light_limit
                      : strcmp(name.text, "heavy") == 0 ? board.heavy_limit
                                                        : 0;
    size_t pick = hash_string(0, name.text) % COUNT_OF(board.kernel_limits);
    return board.limit ?: measured ?: board.kernel_limits[pick];
}

static cl_int get_group_info(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                             size_t size, void *value, size_t *needed)
{
    cl_int status = pocl.clGetKernelWorkGroupInfo(kernel, id, name, size, value, needed);
    return status == CL_SUCCESS && name == CL_KERNEL_WORK_GROUP_SIZE
               ? ANSWER(size_t, limit_of(kernel))
               : status;
}

static cl_int judge(cl_kernel kernel, cl_uint dimensions, const size_t *local)
{
    size_t size = 1;
    for (cl_uint i = 0; i < dimensions; i++) {
        if (local[i] > board.items[i])
            return CL_INVALID_WORK_ITEM_SIZE;
        size *= local[i];
    }
    if (size > board.group)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (board.real_limit && size > board.real_limit)
        return board.too_large;
    return size > limit_of(kernel) ? board.too_large : CL_SUCCESS;
}

static bool needs_too_much_local_memory(cl_kernel kernel, cl_device_id device)
{
    cl_ulong bytes = 0;
    pocl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                  NULL);
    return is_strict() && bytes > board.local_memory;
}

static bool takes_too_long(cl_uint dimensions, const size_t *global)
{
    size_t items = 1;
    for (cl_uint i = 0; global && i < MIN(dimensions, 3U); i++)
        items *= global[i];
    return board.watchdog && !board.unrestricted && items > board.watchdog;
}

/* Accepts a launch that will not run. Only its event tells. */
static cl_int fail_late(cl_command_queue queue, cl_event *event)
{
    cl_context context = NULL;
    pocl.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    if (event) {
        *event = pocl.clCreateUserEvent(context, NULL);
        pocl.clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
    }
    return CL_SUCCESS;
}

static bool is_miscompiled(cl_kernel kernel)
{
    return board.miscompiles == MISCOMPILES_ALL ||
           (board.miscompiles == MISCOMPILES_VARIANTS && source_has(program_of(kernel), "gpushim"));
}

/* PoCL itself refuses groups that do not divide the global size. */
static cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                             const size_t *offset, const size_t *global, const size_t *local,
                             cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    crash_at(STAGE_LAUNCH, program_of(kernel));
    cl_device_id device = NULL;
    size_t required[3] = {0};
    pocl.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    pocl.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                  sizeof required, required, NULL);
    if (!local && required[0] > 0 && board.needs_local)
        return CL_INVALID_WORK_GROUP_SIZE;
    if (!local && required[0] > 0)
        local = required;
    bool is_judged = local && dimensions <= 3 && !board.unrestricted;
    cl_int status = is_judged ? judge(kernel, dimensions, local) : CL_SUCCESS;
    if (status != CL_SUCCESS && board.crashes)
        abort();
    if (status != CL_SUCCESS && board.hangs)
        pause();
    static _Atomic size_t launches;
    if (++launches == board.refused_launch || board.exhausted ||
        (status == CL_SUCCESS && needs_too_much_local_memory(kernel, device)))
        status = CL_OUT_OF_RESOURCES;
    if (status == CL_SUCCESS && takes_too_long(dimensions, global)) {
        witness("killed %s\n", name_of(kernel).text);
        lose_device();
        return fail_late(queue, event);
    }
    if (status == CL_SUCCESS) {
        bool is_wrong = is_miscompiled(kernel);
        if (is_wrong)
            remember_buffers(queue);
        status = pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                             wait_count, wait_list, event);
        if (is_wrong)
            corrupt_output(queue);
    }
    witness("%s %s\n", status == CL_SUCCESS ? "ran" : "refused", name_of(kernel).text);
    if (status != CL_SUCCESS && board.silent)
        return pocl.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
    return status != CL_SUCCESS && board.late ? fail_late(queue, event) : status;
}

void take_over_launches(cl_icd_dispatch *table)
{
    table->clGetKernelWorkGroupInfo = get_group_info;
    table->clEnqueueNDRangeKernel = enqueue_kernel;
}
