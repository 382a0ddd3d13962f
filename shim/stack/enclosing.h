/* Asks the stack what has become of a call that has not returned. */
#pragma once

#include "base/base.h"

enum enclosing {
    ENCLOSING_DIRECTLY,      /* it has called us */
    ENCLOSING_ACROSS_SIGNAL, /* a signal handler that interrupted it has called us */
    ENCLOSING_NO_MORE,       /* it was left by a jump or an exception */
    /* The walk broke off, in a coroutine or in code that has no unwind tables. */
    ENCLOSING_UNLIKELY, /* it had come past the place without finding the call */
    ENCLOSING_UNKNOWN
};

/*
 * `frame` is an address that was inside a frame of the shim's. It is never read. This uses none of
 * the thread's caches, so it is safe in a signal handler that has interrupted them.
 */
enum enclosing stack_enclosing(uintptr_t frame);
