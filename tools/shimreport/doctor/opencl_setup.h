/* What stands between a program and the OpenCL driver on the disk. */
#pragma once

#include "shimreport/doctor/doctor.h"

/* `listing` is the result of the probe "platforms". */
void check_opencl_setup(struct checkup *checkup, struct probe_result listing, bool has_gpu);
