/* Which running process writes which trace. */
#pragma once

#include "common/pool.h"

#include <stdbool.h>

enum trace_state {
    TRACE_ABSENT, /* or so new that it has no header yet */
    TRACE_LIVE,
    TRACE_FINISHED,
    TRACE_UNREADABLE, /* or not a trace. trace_open() says which */
};

enum trace_state live_state_of(const char *path);
/* The trace that a process has mapped, or NULL. To be freed with g_free(). */
char *live_trace_of(unsigned pid);
/* False for one that has ended, even if its parent has not yet waited for it. */
bool live_is_running(unsigned pid);
/* Whether a process still writes a trace of this name that has been removed. */
bool live_has_lost(unsigned pid, const char *path);
/* The pid that its writer has here, which in a container is not `own_pid`. 0 if it is not known. */
unsigned live_pid_of(const char *path, unsigned own_pid);
