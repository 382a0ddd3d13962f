/* GPUSHIM_TIMING: profiling on every queue, hidden from programs that did not ask for it. */
#pragma once

#include "opencl/driver/call.h"

/* Adds the launch's time on the device to the record, once it has run. */
void timing_watch(struct cl_call *call, cl_event launch, struct trace_kernel *record);
