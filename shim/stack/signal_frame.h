/* The frame that the kernel builds under a signal handler. */
#pragma once

#include "stack/step.h"

/* The step out of it, if `return_address` is that of a handler; otherwise STEP_UNKNOWN. */
struct step signal_step_at(uintptr_t return_address);
