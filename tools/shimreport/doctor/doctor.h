/* What shimreport doctor learns about a machine. */
#pragma once

#include "shimreport/drivers/isolate.h"

#include <stdbool.h>
#include <stdio.h>

struct checkup {
    struct pool *pool;
    double timeout_seconds;
    const char *device_folder;
    const char *prober;  /* the path of gpushim-probe */
    char **launcher;     /* the start of the command that runs it, or NULL */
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
/* Runs gpushim-probe with these words, which end with NULL. */
struct probe_result checkup_probe(struct checkup *checkup, const char *const *words);
#define PROBE(checkup, ...) checkup_probe(checkup, (const char *const[]){__VA_ARGS__, NULL})

/* Makes all the checks below. */
void checkup_examine(struct checkup *checkup);
void check_device_nodes(struct checkup *checkup);
void check_opencl(struct checkup *checkup);
void check_cuda(struct checkup *checkup);
