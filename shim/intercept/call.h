/* One intercepted call, of any API, from the moment it arrives until it returns to the program. */
#pragma once

#include "intercept/nesting.h"
#include "intercept/stubs.h"
#include "stack/origin.h"

struct call {
    const struct binding *binding;
    struct origin origin;
    int program_errno;         /* what the program would see in errno without the shim */
    bool is_inner;             /* an API above this one has made it for the program */
    struct thread_state outer; /* of the call beneath this one on the stack, if there is one */
    struct binding room;       /* for a binding that could not be kept */
};

/* Finds where a call leads. `caller` is the return address of the stub's entry. */
void call_arrive(struct call *call, struct stub *stub, uintptr_t caller,
                 describe_function *describe);

/*
 * These two enclose the handling of a call. The first starts the shim, if it has not started. It is
 * false if the call must pass straight through, as one does that a driver makes as its own affair.
 * A call to an API beneath the outer one is not that: a CUDA runtime calls the driver for the
 * program, and either may be built on OpenCL.
 */
bool call_enter(struct call *call);
void call_leave(const struct call *call);

void call_go_to_driver(const struct call *call);
void call_return_from_driver(struct call *call);

/* Runs the statement that makes the program's own call, with its errno and its cancellation. */
#define AS_THE_PROGRAM(call, statement) \
    do {                                \
        call_go_to_driver(call);        \
        statement;                      \
        call_return_from_driver(call);  \
    } while (0)
