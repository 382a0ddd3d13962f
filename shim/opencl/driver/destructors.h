/* Learns from a destructor callback when the driver really frees a memory object. */
#pragma once

#include "opencl/driver/call.h"

/* Call this before the last release. If it returns true, the ledger is to await the free. */
bool destructor_watch_free(struct cl_call *call, struct release release);
