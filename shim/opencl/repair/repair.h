/* Launches a kernel as the program asks if the driver takes that, and otherwise as decided. */
#pragma once

#include "opencl/state/launch.h"

/* Whatever goes wrong with a repair, the result is the driver's answer to the launch as it was. */
cl_int repair_enqueue(const struct launch *launch);
