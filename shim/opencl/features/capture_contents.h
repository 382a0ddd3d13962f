/* Reads a launch's memory from the device. Each function returns what went wrong, or NULL. */
#pragma once

#include "opencl/features/capture_draft.h"
#include "opencl/features/capture_output.h"
#include "opencl/state/launch.h"

/* Waits until all that the launch would wait for is over. */
const char *capture_await_turn(const struct launch *launch);
/* The room in the file for the contents, once. */
uint64_t capture_contents_size(const struct capture_draft *draft);
const char *capture_save_contents(const struct capture_draft *draft, const struct launch *launch,
                                  struct capture_output *output, bool is_after);
