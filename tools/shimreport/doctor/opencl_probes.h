/* The doctor's work that calls an OpenCL driver. Each function is for isolate(), and sends its
 * results. */
#pragma once

#include <stddef.h>

struct probe {
    unsigned device; /* counted across all platforms */
    const char *kernel;
    size_t most; /* the largest group to try */
};

/* Takes a library's name. */
void probe_library(const void *name);
/* These take a struct probe. */
void probe_extensions(const void *probe);
void probe_group_sizes(const void *probe);
