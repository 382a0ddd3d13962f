/* Calls inside calls, and calls that never return. */
#pragma once

#include "formats/trace.h"
#include "runtime/host.h"
#include "runtime/thread_state.h"

#include <stdatomic.h>

enum {
    CANCEL_STATE_UNREAD = -1
};

/* Sets thread_state so that a signal handler sees either no call or a whole one. */
static inline void nesting_set(const struct thread_state *state)
{
    thread_state.place = IN_PROGRAM;
    atomic_signal_fence(memory_order_seq_cst);
    struct thread_state unpublished = *state;
    unpublished.place = IN_PROGRAM;
    thread_state = unpublished;
    PUBLISH(thread_state.place, state->place);
}

/* Gives a thread that is leaving the shim the program's cancellation state again. */
static inline void nesting_allow_cancel(void)
{
    if (thread_state.cancel_state != CANCEL_STATE_UNREAD)
        pthread_setcancelstate(thread_state.cancel_state, NULL);
}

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
