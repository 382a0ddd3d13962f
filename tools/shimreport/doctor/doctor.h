/* What shimreport doctor learns about a machine. */
#pragma once

#include "shimreport/drivers/isolate.h"

#include <stdbool.h>
#include <stdio.h>

struct checkup {
    struct pool *pool;
    double timeout_seconds;
    const char *device_folder;
    GPtrArray *facts;    /* lines for a bug report */
    GPtrArray *problems; /* sentences */
    GString *rules;
    bool skips_opencl;
    size_t device_count;
    bool runs_no_kernel; /* only looks for the devices */
};

G_GNUC_PRINTF(2, 3) void checkup_fact(struct checkup *checkup, const char *format, ...);
G_GNUC_PRINTF(2, 3) void checkup_problem(struct checkup *checkup, const char *format, ...);
/* Starts a rule for one device. */
void checkup_rule(struct checkup *checkup, const char *name, const char *device);
/* isolate(), with the checkup's timeout. */
struct probe_result checkup_probe(struct checkup *checkup, void (*work)(const void *task),
                                  const void *task);

/* Makes all the checks below. */
void checkup_examine(struct checkup *checkup);
void check_device_nodes(struct checkup *checkup);
void check_opencl(struct checkup *checkup);
void check_cuda(struct checkup *checkup);
