/* From options and trace files to a finished report. */
#pragma once

#include "shimreport/commands/commands.h"

#include <stdio.h>

/* Starts out zeroed. */
struct reporting {
    gboolean as_json;
    gboolean in_full;
    gboolean skips_built_in;
    char *output;
    char *html;
    char *prometheus;
    char *sysroot;
    char *kernel_files;
    char **fail_on;
    char **suppression_files;
    char *since;
    char *until;
    char *last;

    unsigned gate;
    struct window window;
    struct sections suppressions;
};

/* The options for reading a trace, for a window of time but its --until, and then all of a
 * report's. */
void reporting_add_reading_options(struct reporting *reporting, GOptionContext *context);
void reporting_add_window_options(struct reporting *reporting, GOptionContext *context);
void reporting_add_options(struct reporting *reporting, GOptionContext *context);
/* Checks the options and reads the suppression files. Prints an error if it returns false. */
bool reporting_prepare(struct reporting *reporting);
void reporting_clear(struct reporting *reporting);
#define SCOPED_REPORTING(name) ON_SCOPE_EXIT(reporting_clear) struct reporting name = {0}

/* `paths` ends with NULL, and may name folders. With none, the newest trace here is meant. */
struct report *reporting_read(const struct reporting *reporting, char *const *paths);
/* Reads, shows and judges. */
enum exit_status reporting_run(const struct reporting *reporting, char *const *paths);
/* Shows, judges and frees a report. */
enum exit_status reporting_conclude(const struct reporting *reporting, struct report *report);
/* Shows a view in a file, which is replaced in one step; or on stdout for NULL or "-". */
bool reporting_write(const struct report *report, const char *path,
                     void (*render)(const struct report *, FILE *));
/* The same for the metrics, which have each process on its own. */
bool reporting_write_metrics(const struct reporting *reporting, const struct report *report);
