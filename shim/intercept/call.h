/* One intercepted call, from the moment it arrives until it returns to the program. */
#pragma once

#include "intercept/api.h"
#include "stack/origin.h"

/* Set while this thread is inside a GPU call. What arrives then comes from the driver. */
struct thread_state {
    const struct library *library;
    const struct function *function;
    int *errno_location; /* asking the C library each time would cost a call */
};

extern PER_THREAD struct thread_state call_in_progress;

struct call {
    const struct library *library;
    struct origin origin;
    int *errno_location;
    int program_errno; /* what the program would see in errno without the shim */
};

/* Runs once, at the first GPU call of a process. */
void process_start(void);
extern _Atomic bool process_is_started;

static inline void call_enter(struct call *call, const struct library *library,
                              const struct function *function, uintptr_t caller)
{
    if (!call_in_progress.errno_location)
        call_in_progress.errno_location = &errno;
    call_in_progress.library = call->library = library;
    call_in_progress.function = function;
    call->origin = (struct origin){&function->call, caller, 0};
    call->errno_location = call_in_progress.errno_location;
    call->program_errno = *call->errno_location;
    if (!process_is_started)
        process_start();
}

static inline void call_leave(const struct call *call)
{
    call_in_progress.library = NULL;
    *call->errno_location = call->program_errno;
}

/* Runs the statement that makes the program's own call, so that only its effect on errno stays. */
#define AS_THE_PROGRAM(call, statement)                  \
    do {                                                 \
        *(call)->errno_location = (call)->program_errno; \
        statement;                                       \
        (call)->program_errno = *(call)->errno_location; \
    } while (0)

/* Runs a statement that calls back into the program, whose GPU calls are its own again. */
#define BACK_IN_THE_PROGRAM(statement)                      \
    do {                                                    \
        struct thread_state interrupted = call_in_progress; \
        call_in_progress.library = NULL;                    \
        statement;                                          \
        call_in_progress = interrupted;                     \
    } while (0)
