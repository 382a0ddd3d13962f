/* What shimreport doctor learns about a machine. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>
#include <stdio.h>

struct checkup {
    struct pool *pool;
    double timeout_seconds;
    const char *device_folder;
    GPtrArray *facts;    /* lines for a bug report */
    GPtrArray *problems; /* sentences */
    GString *rules;
    size_t device_count;
};

G_GNUC_PRINTF(2, 3) void checkup_fact(struct checkup *checkup, const char *format, ...);
G_GNUC_PRINTF(2, 3) void checkup_problem(struct checkup *checkup, const char *format, ...);
/* Starts a rule for one device. */
void checkup_rule(struct checkup *checkup, const char *name, const char *device);

void check_device_nodes(struct checkup *checkup);
void check_opencl(struct checkup *checkup);
void check_cuda(struct checkup *checkup);

/* The outcome of work in a child process, where a driver may crash or hang at no cost to us. */
struct probe_result {
    GHashTable *values; /* the last that the child gave for each name */
    const char *mishap; /* "crashed (...)" or "hung"; NULL if it finished */
};

/* The child has the timeout afresh after each thing that it sends. */
struct probe_result isolate(struct checkup *checkup, void (*work)(const void *task),
                            const void *task);
/* For the child. */
G_GNUC_PRINTF(2, 3) void probe_send(const char *name, const char *format, ...);
/* "" and 0 for what was not sent. */
const char *probe_text(struct probe_result result, const char *name);
unsigned long long probe_number(struct probe_result result, const char *name);
/* For the child: opens the first of the libraries that loads, and sends "library" or "unloadable".
 */
void *open_driver(const char *const *names, const char *symbol);
