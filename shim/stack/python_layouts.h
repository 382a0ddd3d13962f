/* Where each CPython keeps what we read, in bytes, as its headers give it for release builds. */
#pragma once

#include "base/base.h"

#define BY_WIDTH(on_64_bits, on_32_bits) (sizeof(void *) == 8 ? (on_64_bits) : (on_32_bits))

struct python_layout {
    int minor;
    size_t thread_frame; /* in 3.11 and 3.12 it leads to a _PyCFrame, which leads to the frame */
    size_t frame_previous;
    size_t frame_code;
    size_t frame_position; /* an index up to 3.10, then a pointer into the bytecode */
    size_t frame_owner;
    size_t code_file; /* the function's name comes next */
    size_t code_bytecode;
    size_t ascii_header;
    size_t compact_header;
};

/* clang-format off */
#define W BY_WIDTH
static const struct python_layout python_layouts[] = {
    { 7, W(24, 12), W(24, 12), W(32, 16), W(104, 52), 0,         W( 96, 60), 0,           W(48, 24), W(72, 36)},
    { 8, W(24, 12), W(24, 12), W(32, 16), W(104, 52), 0,         W(104, 64), 0,           W(48, 24), W(72, 36)},
    { 9, W(24, 12), W(24, 12), W(32, 16), W(104, 52), 0,         W(104, 64), 0,           W(48, 24), W(72, 36)},
    {10, W(24, 12), W(24, 12), W(32, 16), W( 96, 52), 0,         W(104, 64), 0,           W(48, 24), W(72, 36)},
    {11, W(56, 40), W(48, 24), W(32, 16), W( 56, 28), W(69, 37), W(112, 80), W(184, 116), W(48, 24), W(72, 36)},
    {12, W(56, 40), W( 8,  4), 0,         W( 56, 28), W(70, 38), W(112, 80), W(192, 124), W(40, 20), W(56, 28)},
    {13, W(72, 52), W( 8,  4), 0,         W( 56, 28), W(70, 38), W(112, 80), W(200, 124), W(40, 20), W(56, 28)},
    {14, W(72, 52), W( 8,  4), 0,         W( 56, 28), W(74, 38), W(112, 80), W(208, 128), W(40, 20), W(56, 28)},
    {15, W(72, 56), W( 8,  4), 0,         W( 56, 28), W(74, 38), W(112, 80), W(208, 128), W(40, 20), W(56, 28)},
};
#undef W
/* clang-format on */
