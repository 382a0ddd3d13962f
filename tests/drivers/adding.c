/*
 * Gives the null driver memory and a few kernels, written in C, for machines that have no OpenCL
 * compiler: the two of kernels/probes.cl, and add() of tests/apps/captured.c, for which every other
 * launch that has two buffers is taken. These functions replace the null driver's if this file is
 * linked first, with -z muldefs.
 */
#include "drivers/null.h"

#include <stdlib.h>

#define UNUSED __attribute__((unused))

enum {
    HEAVY_LIMIT = 96 /* less than it reports, so only launches can find it */
};

static cl_mem buffers[2];
static int amount;

/* The null driver frees an object's text with it. */
static char *bytes_of(cl_mem buffer)
{
    return ((struct null_object *)buffer)->text;
}

cl_mem clCreateBuffer(UNUSED cl_context context, UNUSED cl_mem_flags flags, size_t size, void *host,
                      cl_int *status)
{
    struct null_object *buffer = null_make(NULL);
    buffer->size = size;
    buffer->text = calloc(1, size);
    if (host && buffer->text)
        memcpy(buffer->text, host, size);
    if (status)
        *status = CL_SUCCESS;
    return (cl_mem)buffer;
}

cl_int clEnqueueReadBuffer(UNUSED cl_command_queue queue, cl_mem buffer, UNUSED cl_bool blocks,
                           size_t offset, size_t size, void *to, UNUSED cl_uint wait_count,
                           UNUSED const cl_event *wait_list, cl_event *event)
{
    memcpy(to, bytes_of(buffer) + offset, size);
    null_signal(event, NULL);
    return CL_SUCCESS;
}

cl_int clEnqueueCopyBuffer(UNUSED cl_command_queue queue, cl_mem from, cl_mem to,
                           size_t from_offset, size_t to_offset, size_t size,
                           UNUSED cl_uint wait_count, UNUSED const cl_event *wait_list,
                           cl_event *event)
{
    memcpy(bytes_of(to) + to_offset, bytes_of(from) + from_offset, size);
    null_signal(event, NULL);
    return CL_SUCCESS;
}

/* Kernels share one set of arguments, so a program must launch each before it sets up the next. */
cl_int clSetKernelArg(UNUSED cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (value)
        memcpy(index < COUNT_OF(buffers) ? (void *)&buffers[index] : &amount, value, size);
    return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(UNUSED cl_command_queue queue, cl_kernel kernel,
                              UNUSED cl_uint dimensions, UNUSED const size_t *offset,
                              const size_t *global, const size_t *local, UNUSED cl_uint wait_count,
                              UNUSED const cl_event *wait_list, cl_event *event)
{
    const char *name = ((struct null_object *)kernel)->text;
    bool is_heavy = strcmp(name, "heavy") == 0;
    size_t size = local ? local[0] : 1;
    if (size > (is_heavy ? HEAVY_LIMIT : NULL_KERNEL_LIMIT))
        return CL_INVALID_WORK_GROUP_SIZE;
    bool is_probe = is_heavy || strcmp(name, "light") == 0;
    int *to = buffers[0] && (is_probe || buffers[1]) ? (void *)bytes_of(buffers[0]) : NULL;
    for (size_t i = 0; to && i < global[0]; i++)
        to[i] = is_probe ? (int)(i - i % size + size - 1 - i % size)
                         : ((const int *)(void *)bytes_of(buffers[1]))[i] + amount;
    null_signal(event, NULL);
    return CL_SUCCESS;
}
