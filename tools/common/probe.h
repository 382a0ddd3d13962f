/*
 * The side of a probe that calls a driver. It runs in a process of its own, and sends its results
 * as lines of name=value. It needs only the C library, since gpushim-probe has nothing else.
 */
#pragma once

#include "base/base.h"

#define PROBE_TOOL "gpushim-probe"

/* Results go to `descriptor` from here on. */
void probe_begin(int descriptor);
PRINTF_LIKE(2) void probe_send(const char *name, const char *format, ...);
/* Ends the process, without the driver's exit handlers. Any other end counts as a crash. */
_Noreturn void probe_finish(void);

/* Opens the first of the libraries that has `symbol`, and sends "library" or "unloadable". */
void *open_driver(const char *const *names, const char *symbol);
