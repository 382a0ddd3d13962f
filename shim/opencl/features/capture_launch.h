/* Describes a launch, and its repair, for a capture. */
#pragma once

#include "opencl/features/capture_draft.h"
#include "opencl/features/capture_output.h"
#include "opencl/state/launch.h"

/* Equal for launches of one kernel and build, on one device, with one geometry. */
uint64_t capture_kind_of(const struct launch *launch, cl_device_id device);
/* Fills in all of the draft but the contents of memory, the repair and the outcome. */
void draft_launch(struct capture_draft *draft, const struct launch *launch);
void capture_add_repair(struct capture_output *output, const struct launch *launch,
                        const struct repaired_launch *repair);
