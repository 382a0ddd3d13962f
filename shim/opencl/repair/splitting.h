/* Gives the driver a launch in parts, so that the program sees one command. */
#pragma once

#include "opencl/state/launch.h"
#include "plan/parts.h"

/* How many parts a rule asks for. 0 if none does, or if the launch has only one group. */
size_t splitting_parts(const struct launch *launch, const struct decision_key *key);

/*
 * Enqueues `kernel` for each part, with the launch's queue, wait list and event. `has_begun` says
 * whether the driver took any part, in which case the launch must not be tried in another way.
 */
cl_int splitting_enqueue(const struct launch *launch, cl_kernel kernel, const struct cut *cut,
                         const size_t *local, bool *has_begun);
