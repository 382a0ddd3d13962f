/* Pitched memory, made from linear memory. */
#pragma once

#include "base/base.h"
#include "cuda/driver/function_types.h"

struct pitched_layout {
    size_t pitch;
    size_t size;
};

/* The layout that the shim gives the rows. False if it is too large to count. */
bool pitched_layout(size_t width, size_t height, struct pitched_layout *layout);

cudaMallocPitch_type allocate_pitched_as_linear;
cuMemAllocPitch_v2_type allocate_elements_as_linear;
