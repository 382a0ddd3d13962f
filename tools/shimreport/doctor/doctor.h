/*
 * What shimreport doctor learns about a machine. gpushim-probe loads the libraries and calls the
 * drivers, in a new process each time. The files here read the disk, and judge.
 */
#pragma once

#include "shimreport/drivers/isolate.h"

#include <stdbool.h>
#include <stdio.h>

struct problem {
    const char *text;    /* sentences */
    const char *command; /* a line for a shell, which cures it; or NULL */
};

struct checkup {
    struct pool *pool;
    double timeout_seconds;
    const char *device_folder;
    char **library_folders; /* to search before the usual ones, or NULL */
    char **launcher;        /* the start of the command that runs gpushim-probe, or NULL */
    bool skips_opencl;
    bool runs_no_kernel; /* only looks for the devices */

    const char *prober;        /* the path of gpushim-probe */
    const char *architecture;  /* its own, and so that of the libraries that it can load */
    const char *c_library;     /* its own too, such as "glibc 2.36" */
    const char *system_folder; /* one that its dynamic linker always searches */
    GPtrArray *library_files;  /* libraries.c fills this when it is first asked */

    GPtrArray *facts;    /* lines for a bug report */
    GPtrArray *problems; /* struct problem */
    GString *rules;
    size_t device_count;
};

G_GNUC_PRINTF(2, 3) void checkup_fact(struct checkup *checkup, const char *format, ...);
G_GNUC_PRINTF(2, 3) void checkup_problem(struct checkup *checkup, const char *format, ...);
/* The same with its cure. `command` may be NULL. */
G_GNUC_PRINTF(3, 4)
void checkup_curable(struct checkup *checkup, const char *command, const char *format, ...);
/* Starts a rule for one device. */
void checkup_rule(struct checkup *checkup, const char *name, const char *device);

/* Runs gpushim-probe with these words, which end with NULL. */
struct probe_result checkup_probe(struct checkup *checkup, const char *const *words);
#define PROBE(checkup, ...) checkup_probe(checkup, (const char *const[]){__VA_ARGS__, NULL})
/* A number as one of those words. */
const char *checkup_word(struct checkup *checkup, size_t number);

/* Makes all the checks below. */
void checkup_examine(struct checkup *checkup);
void check_device_nodes(struct checkup *checkup);
void check_opencl(struct checkup *checkup);
void check_cuda(struct checkup *checkup);
