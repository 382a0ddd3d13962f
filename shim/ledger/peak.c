/*
 * Threads would fight over one running total. So freed bytes stay in it, as a credit of the lane
 * that freed them. Spending credit cannot make a new peak, and the lanes are settled before one is.
 */
#include "ledger/peak.h"

#include "runtime/locks.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

#include <stdatomic.h>

static struct {
    _Alignas(64) _Atomic uint64_t credit;
} lanes[THREAD_SHARDS];

static uint64_t held_or_credited;

static bool spend_credit(uint64_t bytes)
{
    _Atomic uint64_t *credit = &lanes[thread_shard()].credit;
    for (uint64_t known = *credit; known >= bytes;) {
        if (atomic_compare_exchange_weak(credit, &known, known - bytes))
            return true;
    }
    return false;
}

void peak_add_bytes(uint64_t bytes)
{
    if (spend_credit(bytes))
        return;
    struct trace_header *header = trace_header();
    SCOPED_LOCK(LOCK_PEAK);
    uint64_t peak = LOAD(header->peak_bytes);
    held_or_credited += bytes;
    for (size_t i = 0; i < THREAD_SHARDS && held_or_credited > peak; i++)
        held_or_credited -= lanes[i].credit ? atomic_exchange(&lanes[i].credit, 0) : 0;
    if (held_or_credited > peak) {
        STORE(header->peak_bytes, held_or_credited);
        STORE(header->peak_ns, LOAD(header->last_work_ns));
    }
}

void peak_drop_bytes(uint64_t bytes)
{
    lanes[thread_shard()].credit += bytes;
}

void peak_forget(void)
{
    held_or_credited = 0;
    for (size_t i = 0; i < THREAD_SHARDS; i++)
        lanes[i].credit = 0;
}
