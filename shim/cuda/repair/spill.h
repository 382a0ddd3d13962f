/* Managed memory, in place of the device memory that was refused. */
#pragma once

#include "cuda/driver/devices.h"

/* For each allocation of device memory, with its status. Returns the status that it ends with. */
int spill_if_refused(struct cuda_call *call, int status, struct place place, void **pointer,
                     size_t size);
