/* What a build option does, as far as that decides whether a build can do without it. */
#pragma once

#include "base/base.h"

/* It is about speed or messages, or permits less accuracy. No result is wrong without it. */
bool option_is_hint(const char *option);
/* A -cl-std for OpenCL C, and not for C++. */
bool option_is_standard_of_c(const char *option);
/* -D, -U or -I. */
bool option_is_for_preprocessor(const char *option);
/* Whether a build with these options reads a literal such as 0.1 as a float on every device. */
bool option_makes_literals_floats(const char *options);

/* A macro that the compiler defines differently without the option, if `text` mentions one. */
const char *option_macro_in(const char *option, const char *text);
