/* Chooses the one frame of a stack that answers "where?". */
#pragma once

#include "shimreport/model.h"

enum ownership frame_ownership(const struct frame *frame);

/* The innermost, from `first` on, of the frames that are most the user's own. */
size_t stack_choose_lead(const struct stack *stack, size_t first);
/* Whether the frame is where ctypes or cffi calls a C function. */
bool frame_is_foreign_call(const struct frame *frame);
