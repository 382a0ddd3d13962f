/* The programs of a capture, ready for a compiler on another machine. */
#pragma once

#include "shimreport/replay/saved.h"

/* What a compiler calls the program's own text. Headers have their paths. */
#define OWN_SOURCE "source"

enum version {
    VERSION_ORIGINAL,
    VERSION_REPAIRED,
};

/* A launch's program and sizes. Headers are within the texts, so none is laid out on disk. */
struct version_parts {
    struct capture_unit *units; /* their options are never NULL, and are for the code they have */
    size_t unit_count;
    const char *link_options; /* NULL if the only unit is just built */
    const uint64_t *global;
    const uint64_t *local; /* NULL for the driver's choice */
};

struct version_parts version_parts(struct pool *pool, const struct capture *capture,
                                   enum version version);
/* Whether it all came as source. */
bool version_has_text(const struct version_parts *parts);
/* One line of a file that a compiler names, without its indent; or NULL. */
const char *program_line(struct pool *pool, const struct capture *capture, const char *file,
                         unsigned line);
