/* Tells the user and the trace what was decided. */
#pragma once

#include "opencl/state/decisions.h"

/* Counts one launch in the trace, and prints a line for the first of its kind. */
void announce_launch(struct decision *decision);
