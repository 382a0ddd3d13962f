/* Turns the (role, type, name) parameters of a row of api.def into C. */
#pragma once

#include "base/each.h"

/* clang-format off */

/* Lists for a declaration and for a call: "cl_mem buffer, size_t size" and "buffer, size". */
#define PARAMETERS(...) WITHOUT_FIRST(_ MORE_PARAMETERS(__VA_ARGS__))
#define ARGUMENTS(...) WITHOUT_FIRST(_ MORE_ARGUMENTS(__VA_ARGS__))

/* The same with a comma before each item, to follow something else. */
#define MORE_PARAMETERS(...) FOR_PARAMETERS(AS_PARAMETER, ##__VA_ARGS__)
#define MORE_ARGUMENTS(...) FOR_PARAMETERS(AS_ARGUMENT, ##__VA_ARGS__)
#define AS_PARAMETER(role, type, name) , type name
#define AS_ARGUMENT(role, type, name) , name

/* Calls a macro. Its name may come with its first arguments, as in "DECLARE, cl_finish". */
#define APPLY(...) APPLY_FIRST(__VA_ARGS__)
#define APPLY_FIRST(macro, ...) macro(__VA_ARGS__)

/* clang-format on */
