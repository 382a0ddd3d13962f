/* The side of spawn.c that runs in the new processes. */
#pragma once

#include "base/base.h"

#include <sys/types.h>

/* The helper's descriptors, by number. */
enum {
    HELPER_INPUT,
    HELPER_OUTPUT,
    HELPER_ERRORS,
    HELPER_LIFELINE,
    HELPER_DESCRIPTORS
};

/* It is in a shared mapping, since qemu-user copies the memory that clone() is asked to share. */
struct spawn_request {
    const char *const *command;
    const char *environment[2];
    int descriptors[HELPER_DESCRIPTORS];
    unsigned seconds;
    bool stays; /* the go-between waits for the helper, instead of leaving it an orphan */

    _Atomic pid_t helper; /* set once it has been started */
    _Atomic int error;
    _Alignas(16) char stacks[2][32 * 1024];
};

/* Returns the go-between's id, or -1. `flags` are those of clone(). */
pid_t go_between_start(struct spawn_request *request, int flags);
