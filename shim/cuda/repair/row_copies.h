/* 2D copies, made one row at a time. */
#pragma once

#include "formats/cuda_types.h"
#include "intercept/any_arguments.h"

/* The address of a row of linear memory, on the host or the device. */
word copy_side_row(const struct copy_side *side, size_t row);

/* `stream` is read only if the call is asynchronous. */
int driver_copy_by_rows(const struct copy2d *copy, void *stream);
int runtime_copy_by_rows(char *to, size_t to_pitch, char *from, size_t from_pitch, size_t width,
                         size_t height, int direction, void *stream);
