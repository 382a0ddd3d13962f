#include "ledger/timeline.h"

#include "runtime/locks.h"
#include "runtime/trace_writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_INTERVAL_NS = 20 * 1000 * 1000
};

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
    struct trace_sample sample = {now, 0, 0, resident_bytes()};
    for (struct trace_site *site = NULL; (site = trace_next(TRACE_SITE, site));) {
        sample.objects += LOAD(site->objects);
        sample.bytes += LOAD(site->bytes);
    }
    return sample;
}

static struct trace_timeline *find_timeline(void)
{
    /* Too large for the stack of a small thread. */
    static struct trace_timeline model;
    model.head = (struct trace_record){TRACE_TIMELINE, sizeof model, 0};
    return trace_intern(&model.head, sizeof model.head, NULL);
}

static void sample_if_due(uint64_t now)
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

void timeline_note_work(void)
{
    struct trace_header *header = trace_header();
    uint64_t now = trace_now();
    /* The clock moves once a tick, so most calls end here. */
    if (now <= LOAD(header->last_work_ns))
        return;
    STORE(header->last_work_ns, now);
    sample_if_due(now);
}
