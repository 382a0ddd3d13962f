/* From the options and arguments that verify and replay share, to a list of captures. */
#pragma once

#include "shimreport/commands/reporting.h"
#include "shimreport/replay/devices.h"
#include "shimreport/replay/saved.h"

struct saved_capture {
    const char *path;
    const struct capture *capture;
};

/* Starts out zeroed. */
struct selection {
    char *kernel;
    char *device;
    double timeout_seconds;

    struct pool *pool;
    GPtrArray *captures;
    struct report *report; /* of the traces; NULL if only captures were named */
    size_t unreadable;     /* how many files could not be read; each got an error */
};

void selection_add_options(struct selection *selection, GOptionContext *context);
/* `paths` ends with NULL. Prints an error, and returns false, if there is no capture to use. */
bool selection_open(struct selection *selection, char *const *paths);
/* Whether --kernel lets this name through. */
bool selection_wants(const struct selection *selection, const char *kernel);
struct machine selection_machine(const struct selection *selection);
void selection_clear(struct selection *selection);
#define SCOPED_SELECTION(name) ON_SCOPE_EXIT(selection_clear) struct selection name = {0}
