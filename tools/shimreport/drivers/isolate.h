/* Runs work that calls a driver in a child process. shimreport itself never loads a driver. */
#pragma once

#include "common/pool.h"
#include "common/probe.h"

#include <stdbool.h>

/* The outcome of work in a child process, where a driver may crash or hang at no cost to us. */
struct probe_result {
    GHashTable *values; /* the last that the child gave for each name */
    const char *mishap; /* "crashed (...)" or "hung"; NULL if it finished */
};

/* The child has the timeout afresh after each thing that it sends. */
struct probe_result isolate(struct pool *pool, double timeout_seconds,
                            void (*work)(const void *task), const void *task);
/* The same for a program that prints its results. "unstartable" is why it could not be run. */
struct probe_result isolate_program(struct pool *pool, double timeout_seconds,
                                    const char *const *command);
/* False in the static build, where only isolate_program() can reach a driver. */
bool isolate_can_load_drivers(void);

/* "" and 0 for what was not sent. */
const char *probe_text(struct probe_result result, const char *name);
unsigned long long probe_number(struct probe_result result, const char *name);
