/* The table of overrides. To add one, write it in a file of its own and add its row. */
#include "cuda/repair/overrides.h"

#include "cuda/repair/pitched.h"
#include "cuda/repair/row_copies.h"
#include "runtime/settings.h"

static void *const overrides[CUDA_FUNCTION_COUNT] = {
    [ID_cuMemAllocPitch_v2] = allocate_pitched_as_linear,
    [ID_cudaMallocPitch] = allocate_pitched_as_linear,
    [ID_hipMallocPitch] = allocate_pitched_as_linear,
    [ID_cuMemcpy2D_v2] = driver_copy_by_rows,
    [ID_cuMemcpy2DUnaligned_v2] = driver_copy_by_rows,
    [ID_cuMemcpy2DAsync_v2] = driver_copy_by_rows,
    /* For a runtime that refuses by itself, or uses a driver function that has no override. */
    [ID_cudaMemcpy2D] = runtime_copy_by_rows,
    [ID_cudaMemcpy2DAsync] = runtime_copy_by_rows,
};

void *cuda_override_for(int row)
{
    return row != NO_ROW && settings.repair == REPAIR_ON ? overrides[row] : NULL;
}
