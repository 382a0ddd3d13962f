#include "opencl/diagnose/facts.h"

#include "clc/build_failure.h"
#include "opencl/driver/devices.h"

#include <stdlib.h>

/* Little-endian, as the trace is. */
uint64_t device_number(struct cl_call *call, cl_device_id device, cl_device_info query)
{
    uint64_t number = 0;
    DRIVER(call, clGetDeviceInfo)(device, query, sizeof number, &number, NULL);
    return number;
}

uint64_t context_number(struct cl_call *call, cl_context context, cl_device_info query)
{
    size_t count;
    uint64_t largest = 0;
    cl_device_id *devices = context_devices(call, context, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t number = device_number(call, devices[i], query);
        largest = MAX(largest, number);
    }
    free(devices);
    return largest;
}

bool context_has_devices(struct cl_call *call, cl_context context)
{
    size_t count;
    free(context_devices(call, context, &count));
    return count > 0;
}

bool context_common_bits(struct cl_call *call, cl_context context, cl_device_info query,
                         cl_bitfield *common)
{
    size_t count;
    cl_device_id *devices = context_devices(call, context, &count);
    bool is_answered = count > 0;
    *common = ~(cl_bitfield)0;
    for (size_t i = 0; is_answered && i < count; i++) {
        cl_bitfield bits = 0;
        is_answered = DRIVER(call, clGetDeviceInfo)(devices[i], query, sizeof bits, &bits, NULL) ==
                      CL_SUCCESS;
        *common &= bits;
    }
    free(devices);
    return is_answered;
}

const char *device_text(struct cl_call *call, cl_device_id device, cl_device_info query,
                        struct text *answer)
{
    size_t size = 0;
    bool is_answered =
        DRIVER(call, clGetDeviceInfo)(device, query, 0, NULL, &size) == CL_SUCCESS &&
        text_extend(answer, size) &&
        DRIVER(call, clGetDeviceInfo)(device, query, size, answer->data, NULL) == CL_SUCCESS;
    return is_answered ? answer->data : NULL;
}

unsigned device_version(struct cl_call *call, cl_device_id device, cl_device_info query)
{
    SCOPED_TEXT(answer);
    return device_text(call, device, query, &answer) ? version_in(answer.data) : 0;
}
