#include "ledger/timeline.h"

#include "ledger/peak.h"
#include "runtime/locks.h"
#include "runtime/own_memory.h"
#include "runtime/thread_shards.h"
#include "runtime/trace_writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_INTERVAL_NS = 20 * 1000 * 1000,
    /* A shard adds its count to a clock when it is this part of it, so threads seldom share one. */
    CLOCK_PRECISION = 4096,
};

static struct shard {
    _Alignas(CACHE_LINE) uint64_t objects; /* may be below zero; only the sum means anything */
    uint64_t calls;                        /* these two are not yet in the clocks */
    uint64_t jobs;
    bool has_released_memory;
} shards[THREAD_SHARDS];

static struct trace_clocks *_Atomic run_clocks;

static uint64_t resident_bytes(void)
{
    char pages[64] = "";
    int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    const char *second = read(descriptor, pages, sizeof pages - 1) > 0 ? strchr(pages, ' ') : NULL;
    close(descriptor);
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

static struct trace_sample take_sample(uint64_t now)
{
    uint64_t resident = resident_bytes();
    uint64_t own = own_memory_bytes() + LOAD(trace_header()->end);
    uint64_t objects = 0;
    for (size_t i = 0; i < THREAD_SHARDS; i++)
        objects += LOAD(shards[i].objects);
    return (struct trace_sample){now, objects > INT64_MAX ? 0 : objects, peak_held_bytes(),
                                 resident - MIN(own, resident)};
}

static struct trace_timeline *find_timeline(void)
{
    /* Too large for the stack of a small thread. */
    static struct trace_timeline model;
    model.head = (struct trace_record){TRACE_TIMELINE, sizeof model, 0};
    return trace_intern(&model.head, sizeof model.head, NULL);
}

RARE static void sample_if_due(uint64_t now)
{
    KEEP_ERRNO;
    SCOPED_LOCK(LOCK_TIMELINE);
    struct trace_timeline *timeline = find_timeline();
    if (timeline->head.type != TRACE_TIMELINE)
        return;
    uint64_t interval = (uint64_t)FIRST_INTERVAL_NS << timeline->times_thinned;
    if (timeline->count > 0 && now < timeline->samples[timeline->count - 1].time_ns + interval)
        return;
    if (timeline->count == TRACE_MAX_SAMPLES) {
        for (size_t i = 1; i < TRACE_MAX_SAMPLES / 2; i++)
            timeline->samples[i] = timeline->samples[2 * i];
        timeline->count = TRACE_MAX_SAMPLES / 2;
        timeline->times_thinned++;
    }
    timeline->samples[timeline->count] = take_sample(now);
    __atomic_store_n(&timeline->count, timeline->count + 1, __ATOMIC_RELEASE);
}

static struct trace_clocks *find_clocks(void)
{
    struct trace_clocks *clocks = run_clocks;
    if (!clocks) {
        struct trace_clocks model = {TRACE_HEAD(TRACE_CLOCKS, trace_clocks)};
        run_clocks = clocks = trace_intern(&model.head, sizeof model.head, NULL);
    }
    return clocks;
}

/* Threads that share a shard may lose a count, which a clock can bear. */
static void advance(uint64_t *clock, uint64_t *pending)
{
    uint64_t count = LOAD(*pending) + 1;
    bool is_due = count > LOAD(*clock) / CLOCK_PRECISION;
    STORE(*pending, is_due ? 0 : count);
    if (is_due)
        ADD(*clock, count);
}

static void count_work(enum activity activity)
{
    struct trace_clocks *clocks = find_clocks();
    struct shard *shard = &shards[thread_shard()];
    advance(&clocks->calls, &shard->calls);
    if (activity == ACTIVITY_LAUNCH ||
        (activity == ACTIVITY_CREATION && LOAD(shard->has_released_memory))) {
        STORE(shard->has_released_memory, false);
        advance(&clocks->jobs, &shard->jobs);
    }
}

void timeline_note_work(enum activity activity)
{
    count_work(activity);
    struct trace_header *header = trace_header();
    uint64_t now = trace_now();
    /* The clock moves once a tick, so most calls end here. */
    if (now <= LOAD(header->last_work_ns))
        return;
    STORE(header->last_work_ns, now);
    sample_if_due(now);
}

void timeline_add_object(void)
{
    ADD(shards[thread_shard()].objects, 1);
}

void timeline_drop_object(uint64_t bytes)
{
    struct shard *shard = &shards[thread_shard()];
    ADD(shard->objects, -1);
    if (bytes > 0)
        STORE(shard->has_released_memory, true);
}

struct trace_moment timeline_now(void)
{
    const struct trace_clocks *clocks = find_clocks();
    return (struct trace_moment){(float)((double)LOAD(trace_header()->last_work_ns) / 1e9),
                                 (float)LOAD(clocks->calls), (float)LOAD(clocks->jobs)};
}

void timeline_forget(void)
{
    memset(shards, 0, sizeof shards);
    run_clocks = NULL;
}
