/* Whether code that was written for OpenCL C 2.0 or later can be compiled as 1.x. */
#pragma once

#include "clc/tokens.h"

/* Fails the arena if preprocessed `code` might compile as 1.x, and yet mean something else. */
void standard_check_same_meaning(struct arena *arena, struct tokens code);
