/* Keeps the program's own builds on disk, if GPUSHIM_BUILD_CACHE or a rule asks for that. */
#pragma once

#include "opencl/compile/pipeline.h"

/* Has the effect of the job's own `submit`, which it calls unless the cache has the build. */
cl_int build_cache_submit(const struct compile_job *job, struct program *program,
                          struct build *build);
