/* Puts a kernel's arguments into a capture, with the shape of the memory that they reach. */
#pragma once

#include "opencl/features/capture_draft.h"
#include "opencl/state/launch.h"

void draft_arguments(struct capture_draft *draft, const struct launch *launch);
