/* One intercepted call, of any API, from the moment it arrives until it returns to the program. */
#pragma once

#include "intercept/stubs.h"
#include "runtime/thread_state.h"
#include "stack/origin.h"

struct call {
    const struct binding *binding;
    struct origin origin;
    int program_errno;         /* what the program would see in errno without the shim */
    struct thread_state outer; /* of the call that this one is inside; empty if there is none */
    struct binding room;       /* for a binding that could not be kept */
};

/* Finds where a call leads. `caller` is the return address of the stub's entry. */
void call_arrive(struct call *call, struct stub *stub, uintptr_t caller,
                 describe_function *describe);

/*
 * Whether the call that this thread is inside has made one to `api` as its own affair, which must
 * then pass straight through. A call to an API beneath the outer one is not: a CUDA runtime calls
 * the driver for the program, and either may be built on OpenCL.
 */
bool call_is_internal(enum api api);

/* These two enclose the handling of a call. The first starts the shim, if it has not started. */
void call_enter(struct call *call);
void call_leave(const struct call *call);

/* Runs the statement that makes the program's own call, so that only its effect on errno stays. */
#define AS_THE_PROGRAM(call, statement) \
    do {                                \
        errno = (call)->program_errno;  \
        statement;                      \
        (call)->program_errno = errno;  \
    } while (0)

/* Runs a statement that calls back into the program, whose GPU calls are its own again. */
#define BACK_IN_THE_PROGRAM(statement)                  \
    do {                                                \
        struct thread_state interrupted = thread_state; \
        thread_state = (struct thread_state){0};        \
        statement;                                      \
        thread_state = interrupted;                     \
    } while (0)
