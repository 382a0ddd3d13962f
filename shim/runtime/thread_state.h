/* What the shim knows of the calling thread. intercept/call.c sets it. */
#pragma once

#include "base/base.h"

enum thread_place {
    IN_PROGRAM,
    IN_SHIM,  /* which includes the calls that the shim makes to a driver for itself */
    IN_DRIVER /* on the program's behalf */
};

/*
 * It describes the newest call that has not returned, which may have been abandoned. So only code
 * that runs inside that call follows its pointers.
 */
struct thread_state {
    enum thread_place place; /* IN_PROGRAM if there is no call; the rest then means nothing */
    struct call *call;

    int api;
    uintptr_t function;      /* the real one */
    uintptr_t library_start; /* of the module that holds it */
    uintptr_t library_end;
    uintptr_t caller;
    uintptr_t frame;  /* an address in the call's frame */
    int cancel_state; /* the program's, while IN_SHIM */

    /* A signal handler runs on top of the shim, whose thread-local caches may be half changed. */
    bool has_interrupted_shim;
};

extern PER_THREAD struct thread_state thread_state;
