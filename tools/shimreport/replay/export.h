/* Writes a capture out as a folder that builds and runs without gpushim. */
#pragma once

#include "shimreport/replay/devices.h"
#include "shimreport/replay/saved.h"

/* Each is a sentence. */
struct reproducer {
    const char *problem; /* why it was not written, or NULL */
    const char *fault;   /* what went wrong on the board */
    const char *test;    /* what the reproducer checks */
};

/* `folder` must be new or empty. A machine with no device gives no expected output. */
struct reproducer export_capture(struct pool *pool, const struct capture *capture,
                                 const struct machine *machine, const char *folder);
