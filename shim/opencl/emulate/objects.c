/* Newer ways to make an object, where they ask for nothing that the older way cannot say. */
#include "opencl/driver/overrides.h"
#include "opencl/emulate/emulations.h"

static void *refuse(cl_int *status, cl_int code)
{
    *status = code;
    return NULL;
}

struct property {
    cl_properties name;
    cl_properties value; /* starts as the default */
    bool is_given;
};

/* False if the list has a name that is not among `known`, or has one twice. */
static bool read_properties(const cl_properties *list, struct property *known, size_t count)
{
    for (; list && list[0]; list += 2) {
        size_t i = 0;
        while (i < count && known[i].name != list[0])
            i++;
        if (i == count || known[i].is_given)
            return false;
        known[i] = (struct property){list[0], list[1], true};
    }
    return true;
}

cl_command_queue emulated_clCreateCommandQueueWithProperties(cl_context context,
                                                             cl_device_id device,
                                                             const cl_queue_properties *list,
                                                             cl_int *status)
{
    struct property known[] = {{.name = CL_QUEUE_PROPERTIES}, {.name = CL_QUEUE_SIZE}};
    bool is_read = read_properties(list, known, COUNT_OF(known));
    if (is_read && (known[0].value & CL_QUEUE_ON_DEVICE))
        return refuse(status, CL_INVALID_QUEUE_PROPERTIES);
    if (!is_read || known[1].is_given)
        return refuse(status, CL_INVALID_VALUE);
    return USING(context, clCreateCommandQueue)(context, device, known[0].value, status);
}

cl_sampler emulated_clCreateSamplerWithProperties(cl_context context,
                                                  const cl_sampler_properties *list, cl_int *status)
{
    struct property known[] = {{CL_SAMPLER_NORMALIZED_COORDS, .value = CL_TRUE},
                               {CL_SAMPLER_ADDRESSING_MODE, .value = CL_ADDRESS_CLAMP},
                               {CL_SAMPLER_FILTER_MODE, .value = CL_FILTER_NEAREST}};
    if (!read_properties(list, known, COUNT_OF(known)))
        return refuse(status, CL_INVALID_VALUE);
    return USING(context, clCreateSampler)(context, (cl_bool)known[0].value,
                                           (cl_addressing_mode)known[1].value,
                                           (cl_filter_mode)known[2].value, status);
}

cl_mem emulated_clCreateBufferWithProperties(cl_context context, const cl_mem_properties *list,
                                             cl_mem_flags flags, size_t size, void *host,
                                             cl_int *status)
{
    if (list && list[0])
        return refuse(status, CL_INVALID_PROPERTY);
    return USING(context, clCreateBuffer)(context, flags, size, host, status);
}

cl_mem emulated_clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              const cl_image_desc *shape, void *host, cl_int *status)
{
    if (!shape || shape->num_mip_levels > 0 || shape->num_samples > 0)
        return refuse(status, CL_INVALID_IMAGE_DESCRIPTOR);
    if (shape->image_type == CL_MEM_OBJECT_IMAGE2D && !shape->buffer)
        return USING(context, clCreateImage2D)(context, flags, format, shape->image_width,
                                               shape->image_height, shape->image_row_pitch, host,
                                               status);
    if (shape->image_type == CL_MEM_OBJECT_IMAGE3D && !shape->buffer)
        return USING(context, clCreateImage3D)(
            context, flags, format, shape->image_width, shape->image_height, shape->image_depth,
            shape->image_row_pitch, shape->image_slice_pitch, host, status);
    return refuse(status, CL_INVALID_OPERATION);
}

cl_mem emulated_clCreateImageWithProperties(cl_context context, const cl_mem_properties *list,
                                            cl_mem_flags flags, const cl_image_format *format,
                                            const cl_image_desc *shape, void *host, cl_int *status)
{
    if (list && list[0])
        return refuse(status, CL_INVALID_PROPERTY);
    __typeof__(&clCreateImage) create = USING(context, clCreateImage);
    if ((void *)create == override_that_fails(ID_clCreateImage))
        create = emulated_clCreateImage;
    return create(context, flags, format, shape, host, status);
}
