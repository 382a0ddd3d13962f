/*
 * Another OpenCL layer, which counts buffers and launches after it has passed them on. Like many,
 * it calls one of its entry points from the other, through the dynamic linker.
 */
#include "formats/opencl_types.h"

#include <CL/cl_layer.h>
#include <stdio.h>

static const cl_icd_dispatch *beneath;
static cl_icd_dispatch table;
static int buffers;
static int refusals;

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    cl_mem buffer = beneath->clCreateBuffer(context, flags, size, host, status);
    buffers++;
    return buffer;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cl_int status = beneath->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                    local, wait_count, wait_list, event);
    refusals += status != CL_SUCCESS;
    return status;
}

__attribute__((destructor)) static void print_counts(void)
{
    printf("the other layer saw %d buffers and %d refusals\n", buffers, refusals);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size)
{
    if (name != CL_LAYER_API_VERSION || room < sizeof(cl_layer_api_version) || size)
        return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                                 const cl_icd_dispatch **ours, const cl_ulong *properties);

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                                 const cl_icd_dispatch **ours, const cl_ulong *properties)
{
    (void)properties;
    beneath = target;
    table.clCreateBuffer = create_buffer;
    table.clEnqueueNDRangeKernel = launch;
    *our_count = count;
    *ours = &table;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *our_count,
                   const cl_icd_dispatch **ours)
{
    return clInitLayerWithProperties(count, target, our_count, ours, NULL);
}
