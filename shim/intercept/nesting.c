/*
 * Works out how a call relates to the last one on its thread. runtime/host.h has the rules.
 *
 * A call may arrive while thread_state says that another has not returned. Then one of three things
 * has happened, and only the stack can say which:
 *
 * - The driver has made it. It passes through, unless it is to an API beneath the first.
 * - A signal handler has made it. It is the program's, and the first call goes on afterwards.
 * - The first call was left by a jump or an exception. Its locks and claims are given back.
 *
 * Invariants:
 * - Nothing here follows a pointer into the frame of another call.
 * - A call puts its own state back when the driver returns, whatever ran on the thread meanwhile.
 * - While a callback of the program's runs, the thread is in no call. So the callback may throw,
 *   jump or switch stacks, and leave nothing behind.
 */
#include "intercept/nesting.h"

#include "ledger/histories.h"
#include "record/in_flight.h"
#include "record/retries.h"
#include "runtime/claims.h"
#include "runtime/locks.h"
#include "runtime/modules.h"
#include "stack/enclosing.h"

RARE static void abandon_calls(void)
{
    KEEP_ERRNO;
    locks_abandon();
    histories_unlock();
    uninterrupted_abandon();
    claims_abandon(CLAIM_PRIVATE);
    in_flight_end();
    if (thread_state.place == IN_SHIM)
        nesting_allow_cancel();
    nesting_set(&(struct thread_state){.place = IN_PROGRAM});
}

static pthread_key_t end_key;
static bool has_end_key;
static PER_THREAD bool is_end_watched;

static void on_thread_end(void *unused)
{
    (void)unused;
    abandon_calls();
    claims_end_thread();
    retries_end_thread();
    is_end_watched = false;
}

static void create_end_key(void)
{
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
}

RARE static void watch_thread_end(void)
{
    SCOPED_UNINTERRUPTED;
    RUN_ONCE(create_end_key);
    is_end_watched = !has_end_key || pthread_setspecific(end_key, &end_key) == 0;
}

void nesting_watch_thread_end(void)
{
    if (!is_end_watched)
        watch_thread_end();
}

/* With no help from the stack, the program is the executable and whatever made the outer call. */
static bool is_in_program(uintptr_t caller)
{
    struct module module;
    return module_at(caller, &module) &&
           (module.position == 0 || module_holds(&module, thread_state.caller));
}

static bool is_over(enum enclosing enclosing)
{
    return enclosing == ENCLOSING_NO_MORE || enclosing == ENCLOSING_UNLIKELY;
}

/* What has become of the thread's last call. If it was abandoned, this tidies up after it. */
RARE static enum enclosing settle(uintptr_t caller)
{
    /* Nearly always the called library has made the call, or has jumped and left us as its caller.
     */
    if ((caller >= thread_state.library_start && caller < thread_state.library_end) ||
        module_holds(module_self(), caller))
        return ENCLOSING_DIRECTLY;
    enum enclosing enclosing = stack_enclosing(thread_state.frame);
    if (enclosing >= ENCLOSING_UNLIKELY && !is_in_program(caller))
        return ENCLOSING_DIRECTLY;
    if (is_over(enclosing))
        abandon_calls();
    return enclosing;
}

bool call_encloses(uintptr_t caller)
{
    return thread_state.place != IN_PROGRAM && settle(caller) == ENCLOSING_DIRECTLY;
}

trace_ref call_in_flight(void)
{
    if (thread_state.place == IN_PROGRAM || is_over(stack_enclosing(thread_state.frame)))
        in_flight_end();
    return in_flight_record();
}

void call_release_waiters(void)
{
    locks_abandon();
    claims_abandon(CLAIM_AWAITED);
}

/* Under a call of the shim's own, the claims stay: they guard work that is still going on. */
struct suspended_call call_suspend(void)
{
    struct suspended_call suspended = {thread_state, in_flight_pause()};
    if (thread_state.place == IN_DRIVER && !thread_state.has_interrupted_shim)
        claims_abandon(CLAIM_PRIVATE);
    nesting_set(&(struct thread_state){.has_interrupted_shim = thread_state.has_interrupted_shim});
    return suspended;
}

/* A call that the callback made and then abandoned is over too. */
void call_resume(const struct suspended_call *suspended)
{
    if (thread_state.place != IN_PROGRAM)
        abandon_calls();
    nesting_set(&suspended->state);
    in_flight_resume(suspended->in_flight);
}
