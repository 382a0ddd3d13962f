/*
 * What a driver said about a program that it built from source, and need not say about the same
 * program loaded from a binary: its log, its options, and its kernels' order, attributes and
 * arguments. They are kept in one block of bytes, which can be stored as it is.
 */
#pragma once

#include "base/text.h"
#include "formats/opencl_types.h"

enum question_topic {
    ABOUT_PROGRAM,
    ABOUT_BUILD,
    ABOUT_KERNEL,
    ABOUT_ARGUMENT,
    ABOUT_POSITION, /* of a kernel, among those that clCreateKernelsInProgram() makes */
};

struct question {
    enum question_topic topic;
    cl_uint name;       /* of the query */
    const char *kernel; /* NULL for one about the program or the build */
    cl_uint argument;   /* its index */
};

void kept_answers_add(struct text *answers, struct question question, cl_int status,
                      const struct text *value);
/* False if the question has no answer there. Otherwise appends the value. */
bool kept_answers_find(const struct text *answers, struct question question, cl_int *status,
                       struct text *value);
