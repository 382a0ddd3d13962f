/* 2D copies, made one row at a time. */
#pragma once

#include "cuda/driver/function_types.h"

/* The address of a row of linear memory, on the host or the device. */
void *copy_side_row(const struct copy_side *side, size_t row);

cuMemcpy2D_v2_type driver_copy_by_rows;
cuMemcpy2DAsync_v2_type driver_copy_by_rows_async;
cudaMemcpy2D_type runtime_copy_by_rows;
cudaMemcpy2DAsync_type runtime_copy_by_rows_async;
