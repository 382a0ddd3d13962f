/* The programs of a capture, ready for a compiler on another machine. */
#pragma once

#include "shimreport/replay/saved.h"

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
    uint64_t split;        /* see `parts` in struct capture_repair */
};

struct version_parts version_parts(struct pool *pool, const struct capture *capture,
                                   enum version version);
/* Whether it all came as source. */
bool version_has_text(const struct version_parts *parts);

struct source_line {
    const char *place; /* "line 7 of the source", or "/home/me/util.h:2" */
    const char *text;  /* without its indent; NULL if it is not known */
};

/* `file` is a compiler's name for a part of the original's text. */
struct source_line program_line(struct pool *pool, const struct capture *capture, const char *file,
                                unsigned line);
