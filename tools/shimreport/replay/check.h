/* Answers two questions about one capture, each apart from the other. */
#pragma once

#include "shimreport/replay/regions.h"
#include "shimreport/replay/runner.h"
#include "shimreport/verification.h"

struct judgement {
    enum verdict_kind verdict;
    const char *text;         /* whole sentences */
    struct mismatch mismatch; /* its region is NULL unless a difference was found */
};

struct check {
    const struct local_device *device; /* where it ran; NULL if it did not */
    struct judgement repair;           /* did the repair keep the result? */
    struct judgement board;            /* did the captured device compute it right? */

    /* What a right device gives. Its `expected` is NULL if no one output is known to be right. */
    struct comparison reference;
    GPtrArray *regions;
    bool uses_floats;
};

#define TOLERANCE_BY_SOURCE INT_MIN

struct check_options {
    const struct machine *machine;
    int tolerance;        /* in ULP; or TOLERANCE_BY_SOURCE */
    bool needs_reference; /* with types, even if nothing differs */
};

struct check check_capture(struct pool *pool, const struct capture *capture,
                           const struct check_options *options);
/* The same for several, whose first runs share the start of the driver. */
void check_captures(struct pool *pool, const struct capture *const *captures, size_t count,
                    const struct check_options *options, struct check *checks);
/* Why no device here can run it, or NULL. */
const char *check_obstacle(struct pool *pool, const struct capture *capture,
                           const struct machine *machine);
