/* What the shim does in a process before and after its GPU calls. See also intercept/start.h. */
#include "intercept/nesting.h"
#include "record/ending.h"
#include "record/summary.h"
#include "runtime/fork.h"
#include "runtime/host.h"
#include "runtime/trace_writer.h"

#include <stdlib.h>

/* A program built with GCC's AddressSanitizer would stop at once on finding a library ahead of it.
 */
EXPORTED const char *asan_defaults(void) __asm__("__asan_default_options");

UNSANITIZED const char *asan_defaults(void)
{
    return "verify_asan_link_order=0";
}

static void finish(int status, void *unused)
{
    (void)unused;
    call_release_waiters();
    SCOPED_NO_CANCEL;
    fork_catch_up();
    if (!trace_is_started())
        return;
    __atomic_or_fetch(&trace_header()->flags, TRACE_EXITED, __ATOMIC_RELAXED);
    ending_note(ENDING_EXIT, status, call_in_flight());
    summary_print();
}

/*
 * Other libraries' destructors may run after ours, and release things. A handler registered now
 * runs after them all; atexit() would tie it to this library and run it at once.
 */
__attribute__((destructor)) static void finish_last(void)
{
    if (on_exit(finish, NULL) != 0)
        finish(0, NULL);
}
