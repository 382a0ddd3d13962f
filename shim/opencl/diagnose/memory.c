/* Buffers and images that are too large, misaligned, or more than the device has room for. */
#include "opencl/diagnose/diagnose.h"
#include "opencl/diagnose/facts.h"
#include "policy/budget.h"
#include "runtime/trace_writer.h"

#include <inttypes.h>

static uint64_t bytes_held(void)
{
    uint64_t bytes = 0;
    for (const struct trace_site *site = NULL; (site = trace_next(TRACE_SITE, site));)
        bytes += strcmp(site->call.api, "opencl") == 0 ? LOAD(site->bytes) : 0;
    return bytes;
}

static bool is_exhausted(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES;
}

static void explain_exhaustion(struct cl_call *call, uint64_t size, uint64_t memory)
{
    struct diagnosis **diagnosis = &call->diagnosis;
    uint64_t allowed = budget_lower(memory);
    uint64_t held = bytes_held();
    if (memory == 0)
        return;
    diagnosis_add_cause(diagnosis, "The device ran out of memory. ");
    if (size > 0)
        diagnosis_add_cause(diagnosis, "The call asks for %s, and the", exact_size(size).text);
    else
        diagnosis_add_cause(diagnosis, "The");
    diagnosis_add_cause(diagnosis, " program already holds %s of the %s that %s.",
                        exact_size(held).text, exact_size(allowed).text,
                        allowed < memory ? "GPUSHIM_MEMORY_BUDGET allows" : "the device has");
    if (size > allowed)
        diagnosis_add_advice(diagnosis, "It can never fit. Work on a part of the data at a time.");
    else if (held + size > allowed)
        diagnosis_add_advice(diagnosis,
                             "Release at least %s first. The largest holders are listed.",
                             exact_size(held + size - allowed).text);
    else
        diagnosis_add_advice(
            diagnosis, "That should fit, so the rest is held by other processes, by the driver, "
                       "or by events and queued commands that keep released memory alive. "
                       "Release what is no longer needed.");
}

static bool explain_oversize(struct cl_call *call, cl_context context, uint64_t size)
{
    uint64_t largest = context_number(call, context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (largest == 0 || size <= largest)
        return false;
    diagnosis_add_cause(&call->diagnosis,
                        "The call asks for %s, and the device allows %s for one allocation.",
                        exact_size(size).text, exact_size(largest).text);
    diagnosis_add_advice(&call->diagnosis, "Split the data into %" PRIu64 " parts of at most %s.",
                         (size - 1) / largest + 1, exact_size(largest).text);
    call->is_explained = true;
    return true;
}

bool allocation_should_fit(struct cl_call *call, cl_context context, uint64_t size)
{
    uint64_t largest = context_number(call, context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    uint64_t allowed = budget_lower(context_number(call, context, CL_DEVICE_GLOBAL_MEM_SIZE));
    return (largest == 0 || size <= largest) && size <= allowed && bytes_held() <= allowed - size;
}

void diagnose_allocation(struct cl_call *call, cl_context context, uint64_t size)
{
    if (size == 0 && (call->status == CL_INVALID_BUFFER_SIZE || call->status == CL_INVALID_VALUE)) {
        diagnosis_add_cause(&call->diagnosis,
                            "The call asks for 0 bytes, and an allocation cannot be empty.");
        diagnosis_add_advice(&call->diagnosis, "Ask for at least 1 byte, or skip the work.");
        call->is_explained = true;
    } else if (call->status == CL_INVALID_BUFFER_SIZE || is_exhausted(call->status)) {
        if (!explain_oversize(call, context, size) && is_exhausted(call->status))
            explain_exhaustion(call, size,
                               context_number(call, context, CL_DEVICE_GLOBAL_MEM_SIZE));
    }
}

void diagnose_late_allocation(struct cl_call *call, cl_command_queue queue)
{
    cl_device_id device = device_of_queue(call, queue);
    if (device)
        explain_exhaustion(call, 0, device_number(call, device, CL_DEVICE_GLOBAL_MEM_SIZE));
}

void diagnose_sub_buffer(struct cl_call *call, cl_mem buffer, const cl_buffer_region *region)
{
    cl_context context = NULL;
    size_t size = 0;
    if (!region ||
        (call->status != CL_MISALIGNED_SUB_BUFFER_OFFSET && call->status != CL_INVALID_VALUE) ||
        DRIVER(call, clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof size, &size, NULL) !=
            CL_SUCCESS)
        return;
    DRIVER(call, clGetMemObjectInfo)(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    uint64_t alignment =
        context ? context_number(call, context, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8 : 0;
    if (region->origin > size || region->size > size - region->origin) {
        diagnosis_add_cause(
            &call->diagnosis,
            "The sub-buffer has %zu bytes from byte %zu on, and its buffer has %zu bytes.",
            region->size, region->origin, size);
    } else if (call->status == CL_MISALIGNED_SUB_BUFFER_OFFSET && alignment > 0) {
        diagnosis_add_cause(
            &call->diagnosis,
            "The sub-buffer starts at byte %zu, and the device needs a multiple of %" PRIu64 ".",
            region->origin, alignment);
        diagnosis_add_advice(&call->diagnosis,
                             "Start it at byte %" PRIu64
                             ", and let the kernel skip the first %" PRIu64 ". Or pad the data.",
                             region->origin / alignment * alignment, region->origin % alignment);
    }
}

/* For each type of image, the queries for the limits of its sides. */
static const struct image_type {
    cl_mem_object_type type;
    unsigned dimensions;
    cl_device_info limits[DIMENSIONS];
} image_types[] = {
    {CL_MEM_OBJECT_IMAGE1D, 1, {CL_DEVICE_IMAGE2D_MAX_WIDTH}},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
    {CL_MEM_OBJECT_IMAGE2D, 2, {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY,
     3,
     {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE}},
    {CL_MEM_OBJECT_IMAGE3D,
     3,
     {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH}},
};

static size_t side_of(const cl_image_desc *shape, cl_device_info limit, unsigned dimension)
{
    const size_t sides[] = {shape->image_width, shape->image_height, shape->image_depth};
    return limit == CL_DEVICE_IMAGE_MAX_ARRAY_SIZE ? shape->image_array_size : sides[dimension];
}

/* 0 for the packed and the rare formats. */
static uint64_t pixel_size(const cl_image_format *format)
{
    static const uint8_t channels[] = {
        [CL_R - CL_R] = 1,    [CL_A - CL_R] = 1,         [CL_RG - CL_R] = 2,
        [CL_RA - CL_R] = 2,   [CL_RGBA - CL_R] = 4,      [CL_BGRA - CL_R] = 4,
        [CL_ARGB - CL_R] = 4, [CL_INTENSITY - CL_R] = 1, [CL_LUMINANCE - CL_R] = 1};
    /* From CL_SNORM_INT8 to CL_FLOAT. */
    static const uint8_t widths[] = {1, 2, 1, 2, 0, 0, 0, 1, 2, 4, 1, 2, 4, 2, 4};
    size_t order = format->image_channel_order - CL_R;
    size_t type = format->image_channel_data_type - CL_SNORM_INT8;
    return order < COUNT_OF(channels) && type < COUNT_OF(widths)
               ? (uint64_t)channels[order] * widths[type]
               : 0;
}

static void explain_image(struct cl_call *call, cl_context context, const struct image_type *type,
                          const cl_image_format *format, const cl_image_desc *shape)
{
    size_t sides[DIMENSIONS] = {1, 1, 1};
    size_t limits[DIMENSIONS] = {0};
    bool is_too_long = false;
    for (unsigned i = 0; i < type->dimensions; i++) {
        sides[i] = side_of(shape, type->limits[i], i);
        limits[i] = (size_t)context_number(call, context, type->limits[i]);
        is_too_long |= limits[i] > 0 && sides[i] > limits[i];
    }
    char asked[SIZES_TEXT];
    char allowed[SIZES_TEXT];
    sizes_text(asked, type->dimensions, sides);
    sizes_text(allowed, type->dimensions, limits);
    uint64_t bytes = group_size(sides) * pixel_size(format);
    if (is_too_long) {
        diagnosis_add_cause(&call->diagnosis, "The image is %s, and the device allows %s.", asked,
                            allowed);
        diagnosis_add_advice(&call->diagnosis,
                             "Split it into tiles of at most %s, or use a buffer.", allowed);
        call->is_explained = true;
    } else if (group_size(sides) == 0) {
        diagnosis_add_cause(&call->diagnosis, "The image is %s, and no side may be 0.", asked);
    } else if (!explain_oversize(call, context, bytes) && is_exhausted(call->status)) {
        explain_exhaustion(call, bytes, context_number(call, context, CL_DEVICE_GLOBAL_MEM_SIZE));
    }
}

/* Drivers do not agree on the code for an image that is too large. */
void diagnose_image(struct cl_call *call, cl_context context, const cl_image_format *format,
                    const cl_image_desc *shape)
{
    cl_int status = call->status;
    bool is_about_size = status == CL_INVALID_IMAGE_SIZE || status == CL_INVALID_IMAGE_DESCRIPTOR ||
                         status == CL_INVALID_BUFFER_SIZE || is_exhausted(status);
    if (!format || !shape || !(is_about_size || status == CL_INVALID_OPERATION))
        return;
    /* The second question tells a "no" from no answer. */
    if (!context_number(call, context, CL_DEVICE_IMAGE_SUPPORT) &&
        context_number(call, context, CL_DEVICE_TYPE)) {
        diagnosis_add_cause(&call->diagnosis, "The device has no images.");
        diagnosis_add_advice(&call->diagnosis, "Use a buffer.");
        return;
    }
    for (size_t i = 0; is_about_size && i < COUNT_OF(image_types); i++) {
        if (image_types[i].type == shape->image_type)
            explain_image(call, context, &image_types[i], format, shape);
    }
}
