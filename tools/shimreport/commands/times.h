/* Lengths of time, as people type them. */
#pragma once

#include <stdbool.h>

/* Reads "90", "30s", "5 min", "1.5h" or "1h30m". If it fails, it prints an error. */
bool parse_time(const char *option, const char *text, double *seconds);
/* The same without a message, and without a limit. */
bool read_time(const char *text, double *seconds);
