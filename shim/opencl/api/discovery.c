#include "opencl/api/discovery.h"

#include "opencl/api/handlers.h"
#include "record/answers.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

/* Lookups that failed, and that are not in the trace yet. */
static _Atomic bool is_missing[OPENCL_FUNCTION_COUNT];

static void record_missing_functions(void)
{
    for (size_t id = 0; id < COUNT_OF(is_missing); id++) {
        if (is_missing[id])
            answer_record((struct trace_answer){.kind = ANSWER_NO_FUNCTION},
                          opencl_functions[id].call.name, NULL);
        is_missing[id] = false;
    }
}

void discovery_note_lookup(const char *name, bool was_found)
{
    KEEP_ERRNO;
    int id = opencl_function_named(name);
    if (id == NO_ROW || !opencl_functions[id].is_exported)
        return;
    is_missing[id] = !was_found;
    if (!was_found && trace_is_started())
        record_missing_functions();
}

/* A list that was filled in without a count has at least one entry. */
static void record_count(enum trace_answer_kind kind, const cl_uint *count, const char *subject)
{
    answer_record((struct trace_answer){.kind = kind, .told = {!count || *count > 0}}, NULL,
                  subject);
}

cl_int cl_get_platforms(struct cl_call *call, cl_uint room, cl_platform_id *platforms,
                        cl_uint *count)
{
    cl_int status = CALL_DRIVER(call, clGetPlatformIDs, room, platforms, count);
    record_missing_functions();
    /* This variable replaces the ICD Loader's usual folder, and a later doctor may not have it. */
    const char *vendors = secure_getenv("OCL_ICD_VENDORS");
    if (status == CL_SUCCESS || status == CL_PLATFORM_NOT_FOUND_KHR)
        record_count(ANSWER_PLATFORMS, status == CL_SUCCESS ? count : &(cl_uint){0}, vendors);
    return status;
}

static const char *type_name(cl_device_type type)
{
    switch (type) {
    case CL_DEVICE_TYPE_GPU:
        return "CL_DEVICE_TYPE_GPU";
    case CL_DEVICE_TYPE_CPU:
        return "CL_DEVICE_TYPE_CPU";
    case CL_DEVICE_TYPE_ACCELERATOR:
        return "CL_DEVICE_TYPE_ACCELERATOR";
    case CL_DEVICE_TYPE_DEFAULT:
        return "CL_DEVICE_TYPE_DEFAULT";
    case CL_DEVICE_TYPE_ALL:
        return "CL_DEVICE_TYPE_ALL";
    default:
        return NULL;
    }
}

cl_int cl_get_devices(struct cl_call *call, cl_platform_id platform, cl_device_type type,
                      cl_uint room, cl_device_id *devices, cl_uint *count)
{
    cl_int status = CALL_DRIVER(call, clGetDeviceIDs, platform, type, room, devices, count);
    call->subject = type_name(type);
    if (status == CL_SUCCESS)
        record_count(ANSWER_DEVICES, count, call->subject);
    return status;
}
