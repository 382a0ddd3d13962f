/* The rule adapt-builds: a second try at a build that the device's compiler has rejected. */
#pragma once

#include "opencl/compile/pipeline.h"

/* pipeline_run() for a job of the program's. Without the rule, it only notes if one would help. */
cl_int adapted_build_run(struct compile_job job);
