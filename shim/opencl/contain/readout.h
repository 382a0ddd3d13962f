/* Gets from the driver all that it takes to make a buffer again. */
#pragma once

#include "opencl/contain/proxies.h"

/* Fills in its context, flags and size. Returns why it could never be made again, if so. */
enum trace_exemption buffer_describe(struct cl_call *call, cl_mem buffer, struct proxy *model);

enum readout {
    READOUT_WHOLE,
    READOUT_FAILED,
    READOUT_UNFINISHED, /* the driver may write to the memory at any later time */
};

/* Copies the contents of a buffer that is being inspected. */
enum readout read_out(struct cl_call *call, const struct proxy *proxy, void *to);
