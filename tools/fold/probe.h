/* Stands in for a device's compiler, where shimreport fold has a file and no device. */
#pragma once

#include "base/text.h"

/*
 * Appends the names of the functions that `source` defines, with a space before and after each.
 * The compiler has no extension and is of no vendor. False if the source does not compile.
 */
bool probe_answer(const char *source, const char *standard, struct text *answer);
