/* The Khronos headers at their fullest, and names for the callback types that api.def needs. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#define CL_ENABLE_BETA_EXTENSIONS
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

typedef void (*context_notifier)(const char *, const void *, size_t, void *);
typedef void (*context_callback)(cl_context, void *);
typedef void (*memory_callback)(cl_mem, void *);
typedef void (*program_callback)(cl_program, void *);
typedef void (*event_callback)(cl_event, cl_int, void *);
typedef void (*svm_callback)(cl_command_queue, cl_uint, void **, void *);
typedef void (*native_function)(void *);

/* Qualcomm documents this one, but the Khronos headers lack it. */
extern cl_mem clCreateBufferFromImageQCOM(cl_mem image, cl_mem_flags flags, cl_int *errcode_ret);
