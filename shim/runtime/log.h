/* The "gpushim:" lines on stderr. */
#pragma once

#include "base/base.h"

/*
 * Prints one line, unless GPUSHIM_LOG is quiet. Control characters in it are defused. Lines with
 * one format are capped together, so give each kind of line a format of its own.
 */
PRINTF_LIKE(1) void log_line(const char *format, ...);
/* The same, only when GPUSHIM_LOG is verbose. */
PRINTF_LIKE(1) void log_detail(const char *format, ...);
/* Prints each line of `lines`. */
void log_lines(const char *lines);
/* Call it once the settings have been read. It prints the lines that came before then. */
void log_start(void);
