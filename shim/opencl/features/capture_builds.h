/* Captures the builds, compiles and links that fail. */
#pragma once

#include "opencl/compile/pipeline.h"
#include "opencl/features/capture_recipes.h"

/* Follows one job of the program's. A driver may tell of its failure only in the callback. */
struct build_watch;

/* May put a callback before the job's. NULL unless failures are captured. */
struct build_watch *capture_watch_build(struct compile_job *job);
/* The call has returned. Takes NULL too. */
void capture_end_build(struct build_watch *watch, cl_program handle, cl_int status);

/* A link gave a program, which has its recipe. In its callback, `status` is CL_SUCCESS. */
void capture_linked(struct cl_call *call, cl_program linked, cl_int status);
/* It gave none. `recipe` may be NULL. */
void capture_not_linked(struct cl_call *call, cl_context context, const struct recipe *recipe,
                        cl_int status);
