/* Functions, files and lines from an executable or library, and from its separate debug file. */
#pragma once

#include "shimreport/model.h"

struct binary;

/* NULL, with a warning in the report, unless the very file that was loaded can be found. */
struct binary *binary_open(struct report *report, const char *sysroot, const char *path,
                           const struct trace_module *identity);
/* Where the file was found. */
const char *binary_path(const struct binary *binary);
/* Appends `frame` with what is known of it, after a frame for each call inlined there. */
void binary_describe(struct binary *binary, struct frame frame, GArray *frames);
