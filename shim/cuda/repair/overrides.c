/* The table of overrides. To add one, write it in a file of its own and add its row. */
#include "cuda/repair/overrides.h"

#include "cuda/repair/pitched.h"
#include "cuda/repair/row_copies.h"
#include "runtime/settings.h"

/* It does not compile unless the override has the function's own type. */
#define OVERRIDE(name, override) [ID_##name] = _Generic(&(override), name##_type * : (override))

static void *const overrides[CUDA_FUNCTION_COUNT] = {
    OVERRIDE(cuMemAllocPitch_v2, allocate_elements_as_linear),
    OVERRIDE(hipMemAllocPitch, allocate_elements_as_linear),
    OVERRIDE(cudaMallocPitch, allocate_pitched_as_linear),
    OVERRIDE(hipMallocPitch, allocate_pitched_as_linear),
    OVERRIDE(cuMemcpy2D_v2, driver_copy_by_rows),
    OVERRIDE(cuMemcpy2DUnaligned_v2, driver_copy_by_rows),
    OVERRIDE(cuMemcpy2DAsync_v2, driver_copy_by_rows_async),
    /* For a runtime that refuses by itself, or uses a driver function that has no override. */
    OVERRIDE(cudaMemcpy2D, runtime_copy_by_rows),
    OVERRIDE(cudaMemcpy2DAsync, runtime_copy_by_rows_async),
};

void *cuda_override_for(int row)
{
    return row != NO_ROW && settings.repair == REPAIR_ON ? overrides[row] : NULL;
}
