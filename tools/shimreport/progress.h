/* A line on stderr that shows how far long work has come. Only a terminal gets it. */
#pragma once

#include <stddef.h>

void progress_show(const char *what, size_t done, size_t total);
void progress_end(void);
