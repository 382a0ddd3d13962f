/* The null driver's extensions, and the core functions that only their tests need. */
#include "drivers/null.h"

#define UNUSED __attribute__((unused))

static struct null_object *make(cl_int *status)
{
    if (status)
        *status = null_fails ? CL_INVALID_OPERATION : CL_SUCCESS;
    return null_fails ? NULL : null_make(NULL);
}

cl_mem clImportMemoryARM(UNUSED cl_context context, UNUSED cl_mem_flags flags,
                         UNUSED const cl_import_properties_arm *properties, UNUSED void *host,
                         size_t size, cl_int *status)
{
    struct null_object *memory = make(status);
    if (memory)
        memory->size = size;
    return (cl_mem)memory;
}

/* It refuses what cl_intel_unified_shared_memory says that a driver must. */
void *clDeviceMemAllocINTEL(UNUSED cl_context context, UNUSED cl_device_id device,
                            UNUSED const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status)
{
    bool is_aligned = alignment <= 128 && (alignment & (alignment - 1)) == 0;
    if (null_fails || (size > 0 && is_aligned))
        return make(status);
    if (status)
        *status = size > 0 ? CL_INVALID_VALUE : CL_INVALID_BUFFER_SIZE;
    return NULL;
}

cl_program clLinkProgram(UNUSED cl_context context, UNUSED cl_uint device_count,
                         UNUSED const cl_device_id *devices, UNUSED const char *options,
                         UNUSED cl_uint input_count, UNUSED const cl_program *inputs,
                         program_callback callback, void *data, cl_int *status)
{
    cl_program program = (cl_program)make(status);
    if (program && callback)
        callback(program, data);
    return program;
}

cl_command_queue clCreateCommandQueueWithProperties(UNUSED cl_context context,
                                                    UNUSED cl_device_id device,
                                                    const cl_queue_properties *properties,
                                                    cl_int *status)
{
    static struct null_object *default_queue;
    struct null_object *queue = make(status);
    bool is_default = queue && properties && properties[0] == CL_QUEUE_PROPERTIES &&
                      (properties[1] & CL_QUEUE_ON_DEVICE_DEFAULT);
    if (is_default && default_queue && null_retain(default_queue) == CL_SUCCESS)
        null_release(queue);
    else if (is_default)
        default_queue = queue;
    return (cl_command_queue)(is_default ? default_queue : queue);
}

/* The shim's table has neither of these two. */

cl_int clTerminateContextKHR(UNUSED cl_context context)
{
    return CL_SUCCESS;
}

cl_int clGetDeviceImageInfoQCOM(UNUSED cl_device_id device, size_t width, size_t height,
                                UNUSED const cl_image_format *format, cl_image_pitch_info_qcom name,
                                size_t size, void *value, size_t *needed)
{
    bool are_in_order = width == 1 && height == 2 && name == 3 && needed == (size_t *)value + 1;
    return are_in_order && size > 0 ? CL_SUCCESS : CL_INVALID_VALUE;
}
