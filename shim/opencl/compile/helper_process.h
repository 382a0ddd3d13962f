/* One run of another program, in a host that may forbid new processes or jump out of the wait. */
#pragma once

#include "base/arena.h"

struct helper_job {
    const char *name; /* for the user */
    const char *const *command;
    const char *input;
    unsigned seconds; /* 0 sets no limit */
};

struct helper_result {
    const char *earlier_death; /* a clause. If it is set, nothing was started */
    int error;                 /* 0, ETIMEDOUT, or why it could not run */
    const char *output;        /* in the arena, with a NUL after it */
    size_t size;
    bool is_sandboxed;
};

struct helper_result helper_run(struct arena *arena, struct helper_job job);
