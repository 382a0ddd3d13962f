/* Asks a built program everything that the build cache must compare or repeat later. */
#pragma once

#include "opencl/driver/call.h"

struct survey {
    uint64_t interface;  /* a hash of what a binary must reproduce: its kernels, and their needs */
    struct text answers; /* what it need not; see kept_answers.h */
};

/* Makes each of its kernels, and so has some drivers compile them. False if any step fails. */
bool survey_take(struct cl_call *call, cl_program program, cl_device_id device,
                 struct survey *survey);
void survey_free(struct survey *survey);

#define SCOPED_SURVEY(name) ON_SCOPE_EXIT(survey_free) struct survey name = {0}
