/* Holding signals back, for a short step that a handler must not jump out of. */
#pragma once

#include "base/base.h"

#include <signal.h>

/* Blocks all but faults: one that is blocked kills the process, without the program's handler. */
static inline void signals_hold(sigset_t *old_mask)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&signals, faults[i]);
    pthread_sigmask(SIG_BLOCK, &signals, old_mask);
}

static inline void signals_restore(const sigset_t *old_mask)
{
    pthread_sigmask(SIG_SETMASK, old_mask, NULL);
}
