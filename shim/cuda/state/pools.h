/* Where the memory of each pool lies. */
#pragma once

#include "base/base.h"
#include "formats/cuda_types.h"
#include "formats/trace.h"

struct memory_home {
    enum trace_kind kind; /* KIND_DEVICE, KIND_HOST or KIND_MANAGED */
    int device;
};

struct memory_home memory_home_of(int allocation_type, struct memory_location location);

void pool_add(const void *handle, struct memory_home home);
void pool_remove(const void *handle);
/* Leaves `home` alone if the pool is not known, as a device's default pool is not. */
bool pool_find(const void *handle, struct memory_home *home);
