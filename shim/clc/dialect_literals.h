/* A literal such as 0.1 is a double on a device that has doubles, and a float on any other. */
#pragma once

#include "clc/tokens.h"

/* Whether the token at `at` is such a literal, and reading it as a float could change a result. */
bool literal_needs_double(struct tokens tokens, size_t at);
