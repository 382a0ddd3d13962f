/* Folded kernels of format 1 stay in use, but the tool that wrote them got some code wrong. */
#pragma once

#include "clc/tokens.h"

/* Names a construct of the kernel that `folded` may have changed the meaning of, or gives NULL. */
const char *format_1_fault(struct arena *arena, struct tokens code, const char *kernel,
                           const char *folded);
