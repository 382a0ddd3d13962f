/*
 * A lock is a futex word that holds its owner's number. A pthread mutex notes its owner a moment
 * after it is taken, so a signal handler, or a thread that has jumped, could not tell which are its
 * own. Here one atomic step does both.
 *
 * Invariants:
 * - A thread never waits for itself. Taking a lock that it has changes nothing.
 * - `own.held` goes up before a lock is taken and down after it is freed, so it is never too low.
 * - Every sleep ends by itself, since the thread that owes the wake-up may have jumped away.
 */
#include "runtime/locks.h"

#include "runtime/thread_shards.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HAS_WAITERS = 1,
    IS_CHANGING = 2, /* what it guards may be half changed */
    OWNER_SHIFT = 2,
    MOST_SPINS = 1000,

    /* From <linux/futex.h>, which not every toolchain has. */
    WAIT_PRIVATE = 128,
    WAKE_PRIVATE = 129,
    LONGEST_SLEEP_NS = 20 * 1000 * 1000,
    PATIENCE_NS = 1000 * 1000 * 1000
};

#define FOR_EVER UINT64_MAX

static struct {
    _Alignas(CACHE_LINE) _Atomic uint32_t word;
} locks[LOCK_COUNT];

static _Atomic uint32_t gate_closers;
static _Atomic uint32_t gate_bolters;
static _Atomic uint64_t gate_opens_ns;
static _Atomic uint64_t bolted_ns;
static _Atomic bool are_broken;

static PER_THREAD struct {
    volatile int held;
    uint32_t gates_closed;
    uint32_t gates_bolted;
} own;

/* Sleeps while `word` is `value`. False, at once, if the time has come. */
static bool sleep_on(_Atomic uint32_t *word, uint32_t value, uint64_t until_ns)
{
    KEEP_ERRNO;
    uint64_t now = clock_ns();
    if (now >= until_ns)
        return false;
    const long timeout[2] = {0, (long)MIN(until_ns - now, LONGEST_SLEEP_NS)};
    syscall(SYS_futex, word, WAIT_PRIVATE, value, timeout);
    return true;
}

RARE static void wake(_Atomic uint32_t *word, int count)
{
    KEEP_ERRNO;
    syscall(SYS_futex, word, WAKE_PRIVATE, count);
}

static bool is_own(enum lock lock)
{
    return locks[lock].word >> OWNER_SHIFT == thread_number();
}

/* A quick lock is held for less time than a sleep takes to begin. */
static void spin_while_taken(enum lock lock)
{
    for (int spins = 0; spins < MOST_SPINS; spins++) {
        if (!atomic_load_explicit(&locks[lock].word, memory_order_relaxed))
            return;
    }
}

RARE static bool wait_and_take(enum lock lock, uint32_t mark, uint64_t until_ns)
{
    _Atomic uint32_t *word = &locks[lock].word;
    spin_while_taken(lock);
    for (uint32_t seen = 0; !atomic_compare_exchange_strong(word, &seen, mark); seen = 0) {
        if (atomic_compare_exchange_strong(word, &seen, seen | HAS_WAITERS) &&
            !sleep_on(word, seen | HAS_WAITERS, until_ns))
            return false;
        mark |= HAS_WAITERS; /* there may be more behind this thread */
    }
    return true;
}

static inline bool take(enum lock lock, uint64_t until_ns)
{
    uint32_t mark = thread_number() << OWNER_SHIFT;
    return atomic_compare_exchange_strong(&locks[lock].word, &(uint32_t){0}, mark) ||
           wait_and_take(lock, mark, until_ns);
}

static void give(enum lock lock)
{
    if (atomic_exchange(&locks[lock].word, 0) & HAS_WAITERS)
        wake(&locks[lock].word, 1);
}

static void take_away(enum lock lock)
{
    if (locks[lock].word & IS_CHANGING)
        are_broken = true;
    give(lock);
}

/* Until when a thread that came to the gate at `came_ns` must wait there. */
static uint64_t gate_opens_for(uint64_t came_ns)
{
    return gate_bolters > 0 ? MAX(bolted_ns + PATIENCE_NS, came_ns + LONGEST_SLEEP_NS)
                            : gate_opens_ns;
}

RARE static void pass_gate(enum lock lock)
{
    uint64_t came_ns = clock_ns();
    while (gate_closers > 0 && clock_ns() < gate_opens_for(came_ns)) {
        give(lock);
        uint32_t closers = gate_closers;
        if (closers > 0)
            sleep_on(&gate_closers, closers, gate_opens_for(came_ns));
        take(lock, FOR_EVER);
    }
}

enum lock quick_lock_acquire(enum lock lock)
{
    if (own.held++ > 0 && is_own(lock))
        return LOCK_ALREADY_HELD;
    take(lock, FOR_EVER);
    /* Asked with the lock in hand, so that the closer either waits for it or is seen. */
    if (gate_closers > 0 && own.held == 1 && own.gates_closed == 0)
        pass_gate(lock);
    return lock;
}

void quick_lock_release(const enum lock *held)
{
    if (*held != LOCK_ALREADY_HELD)
        give(*held);
    own.held--;
}

struct held_lock lock_acquire(enum lock lock)
{
    struct held_lock held = {.uninterrupted = uninterrupted_begin()};
    held.lock = quick_lock_acquire(lock);
    if (held.lock != LOCK_ALREADY_HELD)
        locks[lock].word |= IS_CHANGING;
    return held;
}

void lock_release(const struct held_lock *held)
{
    quick_lock_release(&held->lock);
    uninterrupted_end(&held->uninterrupted);
}

bool locks_are_held(void)
{
    return own.held > 0;
}

void locks_abandon(void)
{
    for (enum lock lock = 0; own.held > 0 && lock < LOCK_COUNT; lock++) {
        if (is_own(lock))
            take_away(lock);
    }
    own.held = 0;
}

bool locks_are_broken(void)
{
    return are_broken;
}

static void close_and_drain(uint64_t until_ns)
{
    own.gates_closed++;
    gate_closers++;
    for (enum lock lock = 0; lock < LOCK_COUNT; lock++) {
        if (!is_own(lock) && take(lock, until_ns))
            give(lock);
    }
}

void locks_close_gate(uint64_t until_ns)
{
    gate_opens_ns = until_ns;
    close_and_drain(until_ns);
}

void locks_bolt_gate(uint64_t until_ns)
{
    bolted_ns = clock_ns();
    own.gates_bolted++;
    gate_bolters++;
    close_and_drain(until_ns);
}

void locks_open_gate(bool is_child)
{
    for (enum lock lock = 0; is_child && lock < LOCK_COUNT; lock++) {
        if (locks[lock].word && !is_own(lock))
            take_away(lock);
    }
    gate_bolters -= is_child ? gate_bolters : own.gates_bolted;
    gate_closers -= is_child ? gate_closers : own.gates_closed;
    own.gates_bolted = own.gates_closed = 0;
    wake(&gate_closers, INT_MAX);
}
