/* The part of a reproducer's C file that is about its capture, and the files that it names. */
#pragma once

#include "shimreport/replay/check.h"

struct export_file {
    const char *name; /* always one of our own, and never from the capture */
    const void *data;
    size_t size;
};

struct export
{
    struct pool *pool;
    const struct capture *capture;
    struct version_parts parts;
    const struct check *check;
    bool is_inconclusive; /* a run that succeeds does not show that the fault is gone */
    GPtrArray *files;
};

/* Returns the name. */
const char *export_add(struct export *export, const char *name, const void *data, size_t size);
/* As CL_TARGET_OPENCL_VERSION has it: 110, unless the launch needs more. */
unsigned export_opencl_version(const struct export *export);
bool export_compares(const struct export *export, const struct region *region);
void export_write_tables(struct export *export, GString *code);
