/*
 * A child must not inherit a lock from a thread that it does not inherit, so fork() closes a gate
 * in front of the locks and waits for their holders to leave. The host has locks and handlers too:
 *
 * - After an allocator's handler, the holder of a lock may be stuck in malloc() for good.
 * - Before a handler that waits for the host's own mutex, the holder of that mutex may be in a GPU
 *   call, and wait at the gate for good.
 * - After all handlers, fork() takes the C library's locks. The holder of one may be in a signal
 *   handler that makes a GPU call.
 *
 * So it is done in two steps, and nobody waits at the gate for good. Handlers run newest first. The
 * early one is registered at the first GPU call, after any allocator's. Its gate opens by itself
 * after a while. The late one is registered as the shim is loaded, and nearly always finds the
 * locks free. After a second, its gate lets threads through slowly. If fork() comes in the middle
 * of a change after all, the child passes its GPU calls through.
 */
#include "runtime/fork.h"

#include "runtime/locks.h"
#include "runtime/thread_state.h"

#include <stdatomic.h>

enum {
    MAX_RESETS = 16,
    SHORTEST_GATE_MS = 1,
    LONGEST_GATE_MS = 256,
    LONGEST_WAIT_MS = 3000,
    NS_PER_MS = 1000 * 1000
};

static void (*_Atomic resets[MAX_RESETS])(void);
static void (*_Atomic isolation)(void);
static _Atomic bool owes_resets;
/* It shrinks while forks outlast it, as all do in a host that waits for a thread at the gate. */
static _Atomic unsigned gate_ms = LONGEST_GATE_MS;

static PER_THREAD struct {
    uint64_t gate_opens_ns;
    int uninterrupted;
} own;

static uint64_t ns_from_now(unsigned ms)
{
    return clock_ns() + (uint64_t)ms * NS_PER_MS;
}

static void prepare_early(void)
{
    SCOPED_UNINTERRUPTED;
    own.gate_opens_ns = ns_from_now(gate_ms);
    locks_close_gate(own.gate_opens_ns);
}

static void prepare_late(void)
{
    own.uninterrupted = uninterrupted_begin();
    if (own.gate_opens_ns)
        gate_ms = clock_ns() < own.gate_opens_ns ? MIN(gate_ms * 2, LONGEST_GATE_MS)
                                                 : MAX(gate_ms / 2, SHORTEST_GATE_MS);
    locks_bolt_gate(ns_from_now(LONGEST_WAIT_MS));
}

static void run_resets(void)
{
    for (size_t i = 0; i < MAX_RESETS && resets[i]; i++)
        resets[i]();
    owes_resets = false;
}

static void finish(bool is_child)
{
    KEEP_ERRNO;
    locks_open_gate(is_child);
    if (is_child && isolation && (thread_state.place == IN_SHIM || locks_are_held())) {
        isolation();
        owes_resets = true;
    } else if (is_child) {
        run_resets();
    }
    uninterrupted_end(&own.uninterrupted);
}

static void finish_in_parent(void)
{
    finish(false);
}

static void finish_in_child(void)
{
    finish(true);
}

static void register_late(void)
{
    pthread_atfork(prepare_late, finish_in_parent, finish_in_child);
}

/* Another library's constructor may make a GPU call before this one has run. */
__attribute__((constructor)) static void register_late_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_late);
}

static void register_early(void)
{
    register_late_once();
    pthread_atfork(prepare_early, NULL, NULL);
}

void fork_on_child(void (*reset)(void))
{
    RUN_ONCE(register_early);
    for (size_t i = 0; i < MAX_RESETS; i++) {
        void (*known)(void) = NULL;
        if (atomic_compare_exchange_strong(&resets[i], &known, reset) || known == reset)
            return;
    }
}

void fork_on_interrupted_child(void (*isolate)(void))
{
    isolation = isolate;
}

void fork_catch_up(void)
{
    if (!owes_resets)
        return;
    SCOPED_LOCK(LOCK_TRACE);
    if (owes_resets)
        run_resets();
}
