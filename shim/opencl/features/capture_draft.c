#include "opencl/features/capture_draft.h"

void draft_obstacle(struct capture_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct capture_obstacle obstacle = {arena_vprintf(&draft->arena, format, arguments)};
    va_end(arguments);
    ARENA_PUSH(&draft->arena, draft->model.obstacles, obstacle);
}

static const char *device_text(struct capture_draft *draft, cl_device_info name)
{
    size_t size = 0;
    DRIVER(draft->call, clGetDeviceInfo)(draft->device, name, 0, NULL, &size);
    char *text = arena_alloc(&draft->arena, size + 1);
    DRIVER(draft->call, clGetDeviceInfo)(draft->device, name, size, text, NULL);
    return text;
}

#define NUMBER(type, name) ASK_NUMBER(draft->call, clGetDeviceInfo, type, draft->device, name)

static const char *platform_text(struct capture_draft *draft, cl_platform_info name)
{
    cl_platform_id platform = NUMBER(cl_platform_id, CL_DEVICE_PLATFORM);
    size_t size = 0;
    if (platform)
        DRIVER(draft->call, clGetPlatformInfo)(platform, name, 0, NULL, &size);
    char *text = arena_alloc(&draft->arena, size + 1);
    if (platform)
        DRIVER(draft->call, clGetPlatformInfo)(platform, name, size, text, NULL);
    return text;
}

void draft_device(struct capture_draft *draft)
{
    struct capture_device *device = arena_alloc(&draft->arena, sizeof *device);
    *device = (struct capture_device){
        .name = device_text(draft, CL_DEVICE_NAME),
        .vendor = device_text(draft, CL_DEVICE_VENDOR),
        .version = device_text(draft, CL_DEVICE_VERSION),
        .driver_version = device_text(draft, CL_DRIVER_VERSION),
        .language_version = device_text(draft, CL_DEVICE_OPENCL_C_VERSION),
        .profile = device_text(draft, CL_DEVICE_PROFILE),
        .extensions = device_text(draft, CL_DEVICE_EXTENSIONS),
        .platform = platform_text(draft, CL_PLATFORM_NAME),
        .platform_version = platform_text(draft, CL_PLATFORM_VERSION),
        .type = NUMBER(cl_device_type, CL_DEVICE_TYPE),
        .address_bits = NUMBER(cl_uint, CL_DEVICE_ADDRESS_BITS),
        .is_little_endian = NUMBER(cl_bool, CL_DEVICE_ENDIAN_LITTLE),
        .compute_units = NUMBER(cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_group = NUMBER(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .global_memory = NUMBER(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE),
        .local_memory = NUMBER(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE),
        .constant_memory = NUMBER(cl_ulong, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        .max_allocation = NUMBER(cl_ulong, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .base_alignment_bits = NUMBER(cl_uint, CL_DEVICE_MEM_BASE_ADDR_ALIGN),
        .has_images = NUMBER(cl_bool, CL_DEVICE_IMAGE_SUPPORT),
        .single_fp_config = NUMBER(cl_device_fp_config, CL_DEVICE_SINGLE_FP_CONFIG),
        .double_fp_config = NUMBER(cl_device_fp_config, CL_DEVICE_DOUBLE_FP_CONFIG),
    };
    size_t items[16] = {0}; /* a device may have more than three dimensions */
    DRIVER(draft->call, clGetDeviceInfo)
    (draft->device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof items, items, NULL);
    for (size_t i = 0; i < COUNT_OF(device->max_items); i++)
        device->max_items[i] = items[i];
    draft->model.device = device;
}
