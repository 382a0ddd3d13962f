/*
 * Each thread owns one record in the trace, and writes every call into it before the driver sees
 * the call. No signal handler is needed: the record is simply what was there at the end.
 *
 * A whole stack costs more than many calls do. So one place in the program gets only so many in
 * each tick of the coarse clock, and its other calls in that tick keep just their caller's frame. A
 * call that waits, or that is made once, thus has its whole stack, and a tight loop stays cheap.
 *
 * Invariants:
 * - Only its owner writes a record, with no lock and no system call.
 * - `is_inside` is set last, so a record that has it describes the call in progress.
 * - The frames are not interned, and so do not count against GPUSHIM_MAX_SITES.
 * - A thread that ends hands its record on. Threads beyond MAX_THREADS at once have none.
 */
#include "record/in_flight.h"

#include "base/hash.h"
#include "record/ending.h"
#include "record/influences.h"
#include "runtime/host.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_THREADS = 1024,
    PLACES = 64,
    STACKS_PER_TICK = 250,
};

static PER_THREAD struct {
    struct trace_thread *record;
    bool is_left_out;
    uint32_t calls;
    uint8_t stacks_taken[PLACES]; /* in the tick of the last call, by a hash of the caller */
} own;

static pthread_key_t key;
static bool has_key;

/* In a forked child, the parent's record reads as type 0. */
static bool has_record(void)
{
    return own.record && own.record->head.type == TRACE_THREAD;
}

static void hand_on(void *unused)
{
    (void)unused;
    in_flight_end();
    if (has_record())
        __atomic_store_n(&own.record->owner, 0, __ATOMIC_RELEASE);
    own.record = NULL;
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, hand_on) == 0;
}

static struct trace_thread *claim_record(void)
{
    uint32_t thread = (uint32_t)syscall(SYS_gettid);
    struct trace_thread model = {TRACE_HEAD(TRACE_THREAD, trace_thread)};
    for (; model.number < MAX_THREADS; model.number++) {
        struct trace_thread *record =
            trace_intern(&model.head, offsetof(struct trace_thread, owner), NULL);
        if (record->head.type != TRACE_THREAD)
            break;
        if (__atomic_compare_exchange_n(&record->owner, &(uint32_t){0}, thread, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return record;
    }
    return NULL;
}

RARE static bool start_thread(void)
{
    RUN_ONCE(create_key);
    if (ending_prepare())
        influences_note_settings();
    own.record = claim_record();
    own.is_left_out = !own.record;
    if (own.record && has_key)
        pthread_setspecific(key, own.record);
    return own.record != NULL;
}

void in_flight_begin(struct origin *origin)
{
    if (!has_record() && (own.is_left_out || !start_thread()))
        return;
    struct trace_thread *record = own.record;
    uint64_t now = coarse_clock_ns();
    if (now != record->entered_ns)
        memset(own.stacks_taken, 0, sizeof own.stacks_taken);
    uint8_t *taken = &own.stacks_taken[hash_mix(0, origin->caller) % PLACES];
    bool is_whole = *taken < STACKS_PER_TICK;
    *taken += is_whole;

    own.calls++;
    STORE(record->is_inside, 0);
    record->entered_ns = now;
    record->call = *origin->call;
    record->frame_count = (uint32_t)(is_whole ? origin_frames(origin, record->frames)
                                              : origin_caller_frame(origin, record->frames));
    __atomic_store_n(&record->is_inside, 1, __ATOMIC_RELEASE);
}

void in_flight_end(void)
{
    if (own.record)
        STORE(own.record->is_inside, 0);
}

trace_ref in_flight_record(void)
{
    return has_record() && own.record->is_inside ? own.record->head.ref : 0;
}

/* With the thread's number, since a coroutine may go on in another thread. */
static uint64_t last_call(void)
{
    return (uint64_t)thread_number() << 32 | own.calls;
}

uint64_t in_flight_pause(void)
{
    uint64_t paused = in_flight_record() ? last_call() : 0;
    in_flight_end();
    return paused;
}

void in_flight_resume(uint64_t paused)
{
    if (paused == last_call() && has_record())
        STORE(own.record->is_inside, 1);
}
