/* What the shim knows of the calling thread. intercept/call.h sets it. */
#pragma once

#include "base/base.h"

struct thread_state {
    /* The re-entrancy flag: the GPU function that the thread is inside, or NULL. */
    const struct binding *binding;
    /* The call itself. It is on the stack, so it is only for code that runs inside that call. */
    struct call *call;
};

extern PER_THREAD struct thread_state thread_state;
