/* Records the functions that an ICD Loader exports and a driver lacks. A call to one is fatal. */
#pragma once

#include "opencl/driver/call.h"

/* `version` is the device's CL_DEVICE_VERSION. */
void empty_slots_record(struct cl_call *call, cl_device_id device, const char *version);
