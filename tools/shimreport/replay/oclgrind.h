/* Runs a launch in Oclgrind, a simulator that checks every access to memory. */
#pragma once

#include "shimreport/replay/runner.h"

/* All that Oclgrind said of one kind, at one line. */
struct defect {
    const char *kind; /* such as "an out-of-bounds write in global memory" */
    const char *file; /* NULL if no line is known */
    unsigned line;
    const char *other_file; /* with `other_line`, the second access of a race; or NULL */
    unsigned other_line;
    const char *item; /* the global id of the first work-item, as "(3,0,0)"; or NULL */
    uint64_t count;
};

struct inspection {
    bool is_installed;
    GPtrArray *defects;
    const char *shortfall; /* why it may have missed some, or NULL */
};

/* The job's device and count of launches are not used. */
struct inspection oclgrind_inspect(struct pool *pool, struct job job);
/* "a data race in local memory at line 7 of the source, with line 9 of the source" */
const char *defect_text(struct pool *pool, const struct capture *capture,
                        const struct defect *defect);
