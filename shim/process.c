/* The shim's start and end in a process. Until the first GPU call it does nothing at all. */
#include "cuda/bindings.h"
#include "intercept/call.h"
#include "intercept/dlsym.h"
#include "ledger/peak.h"
#include "ledger/released.h"
#include "opencl/driver/api.h"
#include "policy/active_rules.h"
#include "record/summary.h"
#include "runtime/log.h"
#include "runtime/modules.h"
#include "runtime/settings.h"
#include "runtime/trace_writer.h"

#include <pthread.h>
#include <stdlib.h>

const struct interceptor interceptors[] = {
    {opencl_claims, opencl_wrap_symbol}, {cuda_claims, cuda_wrap_symbol}, {0}};

PER_THREAD struct thread_state call_in_progress;
_Atomic bool process_is_started;

/* A child starts a trace of its own, so what refers to the parent's must go. */
static void start_afresh_in_child(void)
{
    modules_epoch++;
    released_forget_all();
    peak_forget();
}

static void start(void)
{
    SCOPED_TEXT(problems);
    settings_load(&problems);
    rules_activate(&problems);
    log_lines(text_string(&problems));
    trace_header();
    pthread_atfork(NULL, NULL, start_afresh_in_child);
    process_is_started = true;
}

void process_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

/* A program built with GCC's AddressSanitizer would stop at once on finding a library ahead of it.
 */
EXPORTED const char *asan_defaults(void) __asm__("__asan_default_options");

UNSANITIZED const char *asan_defaults(void)
{
    return "verify_asan_link_order=0";
}

static void finish(int status, void *unused)
{
    (void)status;
    (void)unused;
    if (!trace_is_started())
        return;
    __atomic_or_fetch(&trace_header()->flags, TRACE_EXITED, __ATOMIC_RELAXED);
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
