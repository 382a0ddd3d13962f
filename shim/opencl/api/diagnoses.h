/*
 * What each wrapper hands to opencl/diagnose once its result is known. A row is an expression in
 * the wrapper's scope: it has `call`, `result`, and the parameters by their Khronos names.
 */
#pragma once

#include "opencl/diagnose/diagnose.h"
#include "opencl/driver/parameters.h"

/* clang-format off */

/* A function's row, or nothing if it has none. */
#define DIAGNOSE(name) APPLY(SECOND_OF, DIAGNOSE_##name, (void)0, _)
#define SECOND_OF(first, second, ...) second
#define ALWAYS(action) _, (action)
#define IF_FAILED(action) _, (call.status != CL_SUCCESS ? (action) : (void)0)

#define DIAGNOSE_clCreateBuffer               IF_FAILED(diagnose_allocation(&call, context, size))
#define DIAGNOSE_clCreateBufferWithProperties DIAGNOSE_clCreateBuffer
#define DIAGNOSE_clCreateSubBuffer            IF_FAILED(diagnose_sub_buffer(&call, buffer, buffer_create_info))

#define SVM_ALLOCATION(query) IF_FAILED(diagnose_svm(&call, &(struct svm_request){context, flags, size, alignment, query}))
#define USM_ALLOCATION(is_on_host) IF_FAILED(diagnose_usm(&call, context, size, alignment, is_on_host))
#define DIAGNOSE_clSVMAlloc            SVM_ALLOCATION(CL_DEVICE_SVM_CAPABILITIES)
#define DIAGNOSE_clSVMAllocARM         SVM_ALLOCATION(CL_DEVICE_SVM_CAPABILITIES_ARM)
#define DIAGNOSE_clHostMemAllocINTEL   USM_ALLOCATION(true)
#define DIAGNOSE_clDeviceMemAllocINTEL USM_ALLOCATION(false)
#define DIAGNOSE_clSharedMemAllocINTEL USM_ALLOCATION(false)

#define IMAGE(shape) IF_FAILED(diagnose_image(&call, context, image_format, shape))
#define SHAPE(type, depth) (&(cl_image_desc){type, image_width, image_height, .image_depth = (depth)})
#define DIAGNOSE_clCreateImage               IMAGE(image_desc)
#define DIAGNOSE_clCreateImageWithProperties IMAGE(image_desc)
#define DIAGNOSE_clCreateImage2D             IMAGE(SHAPE(CL_MEM_OBJECT_IMAGE2D, 1))
#define DIAGNOSE_clCreateImage3D             IMAGE(SHAPE(CL_MEM_OBJECT_IMAGE3D, image_depth))

#define DIAGNOSE_clCreateCommandQueue                  IF_FAILED(diagnose_queue(&call, device, properties))
#define DIAGNOSE_clCreateCommandQueueWithProperties    IF_FAILED(diagnose_queue_list(&call, device, properties))
#define DIAGNOSE_clCreateCommandQueueWithPropertiesKHR DIAGNOSE_clCreateCommandQueueWithProperties

/* Builds and compilations are diagnosed in builds.c, which has their options after the rules. */
#define DIAGNOSE_clLinkProgram \
    IF_FAILED(diagnose_build(&call, call.status, result, num_devices ? device_list : NULL, options))

#define WAITS_IF(blocks) ALWAYS(diagnose_queue_wait(&call, command_queue, blocks))
#define DIAGNOSE_clFinish                 WAITS_IF(true)
#define DIAGNOSE_clFlush                  WAITS_IF(false)
#define DIAGNOSE_clEnqueueReadBuffer      WAITS_IF(blocking_read)
#define DIAGNOSE_clEnqueueReadBufferRect  WAITS_IF(blocking_read)
#define DIAGNOSE_clEnqueueReadImage       WAITS_IF(blocking_read)
#define DIAGNOSE_clEnqueueMapBuffer       WAITS_IF(blocking_map)
#define DIAGNOSE_clEnqueueMapImage        WAITS_IF(blocking_map)
#define DIAGNOSE_clEnqueueSVMMap          WAITS_IF(blocking_map)
#define DIAGNOSE_clEnqueueSVMMemcpy       WAITS_IF(blocking_copy)
/* A blocking write may return as soon as it has copied the host's data. */
#define DIAGNOSE_clEnqueueWriteBuffer     WAITS_IF(false)
#define DIAGNOSE_clEnqueueWriteBufferRect WAITS_IF(false)
#define DIAGNOSE_clEnqueueWriteImage      WAITS_IF(false)
#define DIAGNOSE_clEnqueueCopyBuffer      WAITS_IF(false)
#define DIAGNOSE_clEnqueueFillBuffer      WAITS_IF(false)
#define DIAGNOSE_clEnqueueUnmapMemObject  WAITS_IF(false)
#define DIAGNOSE_clWaitForEvents          ALWAYS(diagnose_event_wait(&call, num_events, event_list))

/* Asks again, for only the size. The other arguments are those up to the query. */
#define SIZE_OF_ANSWER(function, ...) __extension__({ \
        size_t needed = 0; \
        if (call.status == CL_INVALID_VALUE && param_value) \
            ((__typeof__(&(function)))call.real)(__VA_ARGS__, 0, NULL, &needed); \
        needed; \
    })
#define NAME_QUERY(...) diagnose_query(&call, param_name, param_value_size, SIZE_OF_ANSWER(__VA_ARGS__))
#define QUERY_OF(function, ...) IF_FAILED(NAME_QUERY(function, __VA_ARGS__, param_name))
#define DIAGNOSE_clGetPlatformInfo          QUERY_OF(clGetPlatformInfo, platform)
#define DIAGNOSE_clGetContextInfo           QUERY_OF(clGetContextInfo, context)
#define DIAGNOSE_clGetCommandQueueInfo      QUERY_OF(clGetCommandQueueInfo, command_queue)
#define DIAGNOSE_clGetMemObjectInfo         QUERY_OF(clGetMemObjectInfo, memobj)
#define DIAGNOSE_clGetImageInfo             QUERY_OF(clGetImageInfo, image)
#define DIAGNOSE_clGetPipeInfo              QUERY_OF(clGetPipeInfo, pipe)
#define DIAGNOSE_clGetSamplerInfo           QUERY_OF(clGetSamplerInfo, sampler)
#define DIAGNOSE_clGetProgramInfo           QUERY_OF(clGetProgramInfo, program)
#define DIAGNOSE_clGetProgramBuildInfo      QUERY_OF(clGetProgramBuildInfo, program, device)
#define DIAGNOSE_clGetKernelInfo            QUERY_OF(clGetKernelInfo, kernel)
#define DIAGNOSE_clGetKernelArgInfo         QUERY_OF(clGetKernelArgInfo, kernel, arg_indx)
#define DIAGNOSE_clGetKernelWorkGroupInfo   QUERY_OF(clGetKernelWorkGroupInfo, kernel, device)
#define DIAGNOSE_clGetEventProfilingInfo    QUERY_OF(clGetEventProfilingInfo, event)
#define DIAGNOSE_clGetGLTextureInfo         QUERY_OF(clGetGLTextureInfo, memobj)
#define DIAGNOSE_clGetGLContextInfoKHR      QUERY_OF(clGetGLContextInfoKHR, properties)
#define DIAGNOSE_clGetKernelSubGroupInfo    IF_FAILED(diagnose_query(&call, param_name, 0, 0))
#define DIAGNOSE_clGetKernelSubGroupInfoKHR DIAGNOSE_clGetKernelSubGroupInfo
#define DIAGNOSE_clGetDeviceInfo \
    IF_FAILED((NAME_QUERY(clGetDeviceInfo, device, param_name), diagnose_device_query(&call, device, param_name)))
#define DIAGNOSE_clGetEventInfo \
    ALWAYS(call.status != CL_SUCCESS ? NAME_QUERY(clGetEventInfo, event, param_name) \
                                     : diagnose_event_query(&call, event, param_name, param_value))

/* clang-format on */
