/*
 * A fill is a copy from a new buffer that holds the pattern. So it does not block, the program may
 * reuse its pattern at once, and nothing of the shim's has to outlive the call.
 */
#include "formats/pixels.h"
#include "opencl/emulate/emulations.h"

#include <stdlib.h>

enum {
    LARGEST_PATTERN = 128,
    /* A larger buffer is filled in parts, since a board has no room for a second one of its size.
     */
    LARGEST_PART = 4 << 20,
};

static cl_mem stage_pattern(struct command command, const void *pattern, size_t pattern_size,
                            size_t size, cl_int *status)
{
    char *data = malloc(size);
    *status = CL_OUT_OF_HOST_MEMORY;
    if (!data)
        return NULL;
    memcpy(data, pattern, pattern_size);
    for (size_t done = pattern_size; done < size; done += MIN(done, size - done))
        memcpy(data + done, data, MIN(done, size - done));
    cl_mem staged = command_stage(command, data, size, status);
    free(data);
    return staged;
}

/* Each part waits for the one before it, so the last one's event stands for them all. */
static cl_int copy_in_parts(struct command command, cl_mem staged, cl_mem buffer, size_t offset,
                            size_t size)
{
    cl_command_queue queue = command.queue;
    cl_event previous = NULL;
    cl_int status = CL_SUCCESS;
    while (size > 0 && status == CL_SUCCESS) {
        size_t part = MIN(size, LARGEST_PART);
        cl_event next = NULL;
        status = USING(queue, clEnqueueCopyBuffer)(
            queue, staged, buffer, 0, offset, part, previous ? 1 : command.wait_count,
            previous ? &previous : command.wait_list, part == size ? command.event : &next);
        if (previous)
            USING(queue, clReleaseEvent)(previous);
        previous = next;
        offset += part;
        size -= part;
    }
    return status;
}

cl_int emulated_clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                    size_t pattern_size, size_t offset, size_t size,
                                    cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct command command = {queue, wait_count, wait_list, event};
    size_t room = 0;
    if (USING(buffer, clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof room, &room, NULL) !=
        CL_SUCCESS)
        return CL_INVALID_MEM_OBJECT;
    bool is_pattern = pattern && pattern_size > 0 && LARGEST_PATTERN % pattern_size == 0;
    if (!is_pattern || offset % pattern_size != 0 || size % pattern_size != 0 || offset > room ||
        size > room - offset)
        return CL_INVALID_VALUE;
    if (size == 0)
        return command_conclude(command, CL_COMMAND_FILL_BUFFER, command_mark(command));
    cl_int status;
    cl_mem staged = stage_pattern(command, pattern, pattern_size, MIN(size, LARGEST_PART), &status);
    if (!staged)
        return status;
    status = copy_in_parts(command, staged, buffer, offset, size);
    USING(staged, clReleaseMemObject)(staged);
    return command_conclude(command, CL_COMMAND_FILL_BUFFER, status);
}

/* It is 1 in a dimension that the image does not have. */
static size_t image_extent(cl_mem image, cl_image_info name)
{
    size_t extent = 0;
    USING(image, clGetImageInfo)(image, name, sizeof extent, &extent, NULL);
    return MAX(extent, 1);
}

/* 0 if the region is too large. Where it lies is for the driver to check. */
static size_t pixels_in(cl_mem image, const size_t *region)
{
    size_t layers = image_extent(image, CL_IMAGE_ARRAY_SIZE);
    bool fits = region[0] <= image_extent(image, CL_IMAGE_WIDTH) &&
                region[1] <= MAX(image_extent(image, CL_IMAGE_HEIGHT), layers) &&
                region[2] <= MAX(image_extent(image, CL_IMAGE_DEPTH), layers);
    return fits ? region[0] * region[1] * region[2] : 0;
}

cl_int emulated_clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                                   const size_t *origin, const size_t *region, cl_uint wait_count,
                                   const cl_event *wait_list, cl_event *event)
{
    struct command command = {queue, wait_count, wait_list, event};
    cl_image_format format;
    if (USING(image, clGetImageInfo)(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL) !=
        CL_SUCCESS)
        return CL_INVALID_MEM_OBJECT;
    size_t count = colour && origin && region ? pixels_in(image, region) : 0;
    if (count == 0)
        return CL_INVALID_VALUE;
    struct pixel pixel = pixel_of_colour(format, colour);
    if (pixel.size == 0)
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    cl_int status;
    cl_mem staged = stage_pattern(command, pixel.bytes, pixel.size, count * pixel.size, &status);
    if (!staged)
        return status;
    status = USING(queue, clEnqueueCopyBufferToImage)(queue, staged, image, 0, origin, region,
                                                      wait_count, wait_list, event);
    USING(staged, clReleaseMemObject)(staged);
    return command_conclude(command, CL_COMMAND_FILL_IMAGE, status);
}
