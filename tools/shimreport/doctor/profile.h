/* A device's limits, as lines that the simulated board loads from a bug report. */
#pragma once

#include "shimreport/doctor/doctor.h"

/* What the launches of the two test kernels showed. */
struct group_trials {
    size_t limit;       /* the largest group that works for both */
    bool is_overstated; /* the driver reports more than works */
    size_t reported[2]; /* the limit that it reports for the light kernel, and for the heavy one */
    int rejection;      /* its code for a group that is too large, or 0 */
    const char *habit;  /* the board's switch for what it does instead of rejecting one, or NULL */
};

/* `device` is the result of the probe "device". */
void add_profile(struct checkup *checkup, struct probe_result device, struct group_trials trials);
