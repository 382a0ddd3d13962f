/* GPUSHIM_KEEP_SOURCES: puts each program in the trace, for shimreport fold. */
#pragma once

#include "opencl/compile/pipeline.h"

/* For a job of the program's that the driver has accepted. */
void fold_sources_keep(const struct compile_job *job);
