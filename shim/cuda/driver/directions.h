/* Which way a copy goes. COPY_ON_DEVICE stands for any that stays on one side. */
#pragma once

#include "cuda/driver/call.h"

/* Gives `direction` back, unless it is COPY_BY_ADDRESS. NULL stands for an array or a symbol. */
int copy_direction(const struct cuda_call *call, int direction, const void *to, const void *from);
int copy_direction_2d(const struct cuda_call *call, const struct copy2d *copy);
int copy_direction_3d(const struct cuda_call *call, const struct copy3d *copy);
