/* Calls inside calls, and calls that never return. */
#pragma once

#include "formats/trace.h"
#include "runtime/thread_state.h"

enum {
    CANCEL_STATE_UNREAD = -1
};

/* Sets thread_state so that a signal handler sees either no call or a whole one. */
void nesting_set(struct thread_state state);
/* Gives a thread that is leaving the shim the program's cancellation state again. */
void nesting_allow_cancel(void);
/* Has the thread's end tidy up after any call that it abandons. */
void nesting_watch_thread_end(void);

/* Whether code at `caller` is running for a GPU call, which thread_state then describes. */
bool call_encloses(uintptr_t caller);
/* The thread's record if the process is ending inside a call that is still running, or else 0. */
trace_ref call_in_flight(void);
/* For exit(), which never returns to the call that it may have interrupted. */
void call_release_waiters(void);

/* It is kept on the callback's stack, and so goes with a coroutine. */
struct suspended_call {
    struct thread_state state;
    uint64_t in_flight;
};

struct suspended_call call_suspend(void);
void call_resume(const struct suspended_call *suspended);

/* Runs a statement that calls back into the program, whose GPU calls are its own again. */
#define BACK_IN_THE_PROGRAM(statement)                    \
    do {                                                  \
        struct suspended_call suspended = call_suspend(); \
        statement;                                        \
        call_resume(&suspended);                          \
    } while (0)
