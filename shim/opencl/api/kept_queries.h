/* Answers for a program from the build cache, as the driver gave them when it built the source. */
#pragma once

#include "opencl/state/kept_answers.h"
#include "opencl/state/kernels.h"

/* The last three parameters of a query, and its result. */
struct reply {
    size_t size;
    void *value;
    size_t *needed;
    cl_int status;
};

/* These two are false if the driver should answer for itself. The kernel's name is filled in. */
bool kept_reply_for_program(cl_program handle, struct question question, struct reply *reply);
bool kept_reply_for_kernel(cl_kernel handle, struct question question, struct reply *reply);

/* Puts all the kernels of a program in the order that its source gave them. */
void kept_order_restore(cl_kernel *handles, cl_uint count);
