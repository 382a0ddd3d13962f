/* What the platform and its device say of themselves. */
#include "drivers/simboard/simboard.h"

#include <stdio.h>

static cl_int answer_version(const char *before, const char *after, size_t size, void *value,
                             size_t *needed)
{
    char text[64];
    snprintf(text, sizeof text, "%s %zu.%zu %s", before, board.version / 10, board.version % 10,
             after);
    return ANSWER_TEXT(text);
}

static cl_int get_platform_info(cl_platform_id id, cl_platform_info name, size_t size, void *value,
                                size_t *needed)
{
    if (board.device && (name == CL_PLATFORM_NAME || name == CL_PLATFORM_VENDOR))
        return ANSWER_TEXT(name == CL_PLATFORM_NAME ? "Simulated board" : board.vendor);
    if (board.device && name == CL_PLATFORM_VERSION)
        return answer_version("OpenCL", "simulated", size, value, needed);
    return pocl.clGetPlatformInfo(id, name, size, value, needed);
}

static cl_device_type type_in_pocl(cl_device_type type)
{
    if (type == CL_DEVICE_TYPE_CPU || (board.no_device && !board.unrestricted))
        return CL_DEVICE_TYPE_ACCELERATOR; /* of which there is none */
    return type & CL_DEVICE_TYPE_GPU ? CL_DEVICE_TYPE_ALL : type;
}

static cl_int get_device_ids(cl_platform_id id, cl_device_type type, cl_uint room,
                             cl_device_id *devices, cl_uint *count)
{
    return pocl.clGetDeviceIDs(id, type_in_pocl(type), room, devices, count);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, context_notifier notify, void *data,
                                           cl_int *status)
{
    return pocl.clCreateContextFromType(properties, type_in_pocl(type), notify, data, status);
}

static cl_int answer_extensions(size_t size, void *value, size_t *needed)
{
    char text[512];
    snprintf(text, sizeof text,
             "cl_khr_byte_addressable_store %s%scl_khr_global_int32_base_atomics "
             "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "
             "cl_khr_local_int32_extended_atomics",
             board.halves ? "cl_khr_fp16 " : "", board.doubles ? "cl_khr_fp64 " : "");
    return ANSWER_TEXT(text);
}

static cl_int get_limit(cl_device_id id, cl_device_info name, size_t size, void *value,
                        size_t *needed)
{
    switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, board.units);
    case CL_DEVICE_ADDRESS_BITS:
        return ANSWER(cl_uint, board.address_bits ? board.address_bits : 32);
    case CL_DEVICE_LOCAL_MEM_SIZE:
        return ANSWER(cl_ulong, board.local_memory);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, board.memory);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return ANSWER(cl_ulong, board.allocation);
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        return ANSWER(cl_uint, board.alignment * 8);
    case CL_DEVICE_IMAGE_SUPPORT:
        return ANSWER(cl_bool, board.image_size > 0);
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        return ANSWER(size_t, board.image_size);
    case CL_DEVICE_QUEUE_PROPERTIES:
        return ANSWER(cl_ulong, CL_QUEUE_PROFILING_ENABLE |
                                    (board.in_order ? 0 : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    default:
        return pocl.clGetDeviceInfo(id, name, size, value, needed);
    }
}

static cl_int get_board_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                             size_t *needed)
{
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(board.device);
    case CL_DEVICE_VENDOR:
        return ANSWER_TEXT(board.vendor);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER(cl_uint, board.vendor_id);
    case CL_DRIVER_VERSION:
        return ANSWER_TEXT(board.driver);
    case CL_DEVICE_VERSION:
        return answer_version("OpenCL", "", size, value, needed);
    case CL_DEVICE_OPENCL_C_VERSION:
        return answer_version("OpenCL C", "", size, value, needed);
    case CL_DEVICE_EXTENSIONS:
        return answer_extensions(size, value, needed);
    case CL_DEVICE_HALF_FP_CONFIG: /* the Coral fails this although it lists the extension */
        return CL_INVALID_VALUE;
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        return board.doubles ? pocl.clGetDeviceInfo(id, name, size, value, needed)
                             : ANSWER(cl_ulong, 0);
    case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
    case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE:
        return ANSWER(cl_uint, board.doubles != 0);
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS ... CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
        return CL_INVALID_VALUE; /* the queries of OpenCL 2.0 and later */
    default:
        return get_limit(id, name, size, value, needed);
    }
}

static cl_int get_device_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                              size_t *needed)
{
    if (name == CL_DEVICE_TYPE)
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        return ANSWER(size_t, board.group);
    if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        return answer(board.items, sizeof board.items, size, value, needed);
    return (board.device ? get_board_info : pocl.clGetDeviceInfo)(id, name, size, value, needed);
}

void take_over_queries(cl_icd_dispatch *table)
{
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceIDs = get_device_ids;
    table->clCreateContextFromType = create_context_from_type;
    table->clGetDeviceInfo = get_device_info;
}
