/* What the shim does in a process before and after its GPU calls. See also intercept/start.h. */
#include "intercept/nesting.h"
#include "opencl/state/unseen.h"
#include "record/ending.h"
#include "record/summary.h"
#include "runtime/exiting.h"
#include "runtime/fork.h"
#include "runtime/host.h"
#include "runtime/trace_writer.h"

/* A program built with GCC's AddressSanitizer would stop at once on finding a library ahead of it.
 */
EXPORTED const char *asan_defaults(void) __asm__("__asan_default_options");

UNSANITIZED const char *asan_defaults(void)
{
    return "verify_asan_link_order=0";
}

static void finish(int status)
{
    call_release_waiters();
    SCOPED_NO_CANCEL;
    fork_catch_up();
    if (!trace_is_started())
        return;
    unseen_search();
    uint32_t flags = TRACE_EXITED | (status == STATUS_UNKNOWN ? TRACE_NO_STATUS : 0);
    __atomic_or_fetch(&trace_header()->flags, flags, __ATOMIC_RELAXED);
    if (status != STATUS_UNKNOWN)
        ending_note(ENDING_EXIT, status, call_in_flight());
    summary_print();
}

/* Other libraries' destructors may run after ours, and release things. */
__attribute__((destructor)) static void finish_last(void)
{
    exiting_run_last(finish);
}
