/* The limits of buffers and images. */
#include "drivers/simboard/simboard.h"

#include <stdatomic.h>

static _Atomic size_t allocated;

static void give_back(cl_mem memory, void *size)
{
    (void)memory;
    allocated -= (size_t)size;
}

/* Takes what PoCL has made, and keeps it only if the board has room. */
static cl_mem admit(cl_mem memory, cl_int *status)
{
    size_t size = 0;
    if (!memory || !board.memory || board.unrestricted)
        return memory;
    pocl.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    pocl.clSetMemObjectDestructorCallback(memory, give_back, (void *)size);
    if (atomic_fetch_add(&allocated, size) + size <= board.memory && size <= board.allocation)
        return memory;
    pocl.clReleaseMemObject(memory);
    return refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    if (is_strict() && size > board.allocation)
        return refuse(status, CL_INVALID_BUFFER_SIZE);
    cl_mem buffer = admit(pocl.clCreateBuffer(context, flags, size, host, status), status);
    if (buffer && board.miscompiles)
        watch_buffer(buffer, size);
    return buffer;
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *info, cl_int *status)
{
    const cl_buffer_region *region = info;
    if (is_strict() && region && board.alignment && region->origin % board.alignment != 0)
        return refuse(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
    return pocl.clCreateSubBuffer(buffer, flags, type, info, status);
}

/* The limits of 3D images and of arrays are PoCL's, which it enforces itself. */
static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status)
{
    if (is_strict() && !board.image_size)
        return refuse(status, CL_INVALID_OPERATION);
    bool is_flat = shape && shape->image_type != CL_MEM_OBJECT_IMAGE3D &&
                   shape->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER;
    if (is_strict() && is_flat && MAX(shape->image_width, shape->image_height) > board.image_size)
        return refuse(status, CL_INVALID_IMAGE_SIZE);
    cl_mem image = pocl.clCreateImage(context, flags, format, shape, host, status);
    return shape && shape->buffer ? image : admit(image, status);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t pitch, void *host, cl_int *status)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = pitch};
    return create_image(context, flags, format, &shape, host, status);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host, cl_int *status)
{
    cl_image_desc shape = {
        CL_MEM_OBJECT_IMAGE3D,           width, height, depth, .image_row_pitch = row_pitch,
        .image_slice_pitch = slice_pitch};
    return create_image(context, flags, format, &shape, host, status);
}

void take_over_memory(cl_icd_dispatch *table)
{
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateImage = create_image;
    table->clCreateImage2D = create_image_2d;
    table->clCreateImage3D = create_image_3d;
}
