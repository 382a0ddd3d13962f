/* From options and trace files to a finished report. */
#pragma once

#include "shimreport/commands/commands.h"

/* Starts out zeroed. */
struct reporting {
    gboolean as_json;
    gboolean in_full;
    gboolean skips_built_in;
    char *output;
    char *sysroot;
    char **fail_on;
    char **suppression_files;

    bool fails_on_leaks;
    bool fails_on_errors;
    struct sections suppressions;
};

void reporting_add_options(struct reporting *reporting, GOptionContext *context);
/* Checks the options and reads the suppression files. Complains if it returns false. */
bool reporting_prepare(struct reporting *reporting);
void reporting_clear(struct reporting *reporting);
#define SCOPED_REPORTING(name) ON_SCOPE_EXIT(reporting_clear) struct reporting name = {0}

/* `paths` ends with NULL, and may name folders. With none, the newest trace here is meant. */
struct report *reporting_read(const struct reporting *reporting, char *const *paths);
/* Reads, shows and judges. */
enum exit_status reporting_run(const struct reporting *reporting, char *const *paths);
