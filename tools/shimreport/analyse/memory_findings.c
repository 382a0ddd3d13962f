/* Findings about what is held: leaks, memory that the driver keeps, and growth with no leak. */
#include "base/base.h"
#include "shimreport/analyse/finders.h"
#include "shimreport/analyse/site_growth.h"
#include "shimreport/format.h"
#include "shimreport/verdict.h"

enum {
    /* A few unfreed buffers with no known holder are just commands still in flight. */
    LEAST_UNEXPLAINED_UNFREED = 16,
    LEAST_SAMPLES = 16,
    LEAST_HIDDEN_GROWTH = 16 * 1024 * 1024,
};

/* Leaks of one kind and sort share a finding. */
enum sort {
    SORT_ONCE,
    SORT_WORKERS_TABLE,
    SORT_GROWING,
    SORT_FREED_LATE,
    SORT_OPENCV_POOL,
    SORT_COUNT,
};

static enum sort sort_of(const struct site *leak)
{
    if (leak->growth != GROWTH_STEADY)
        return leak->is_workers_table ? SORT_WORKERS_TABLE : SORT_ONCE;
    if (leak->is_opencv_pool)
        return SORT_OPENCV_POOL;
    return leak->was_freed_late ? SORT_FREED_LATE : SORT_GROWING;
}

/* The leaks that share a finding with `first`, as one site. */
static struct site sum_of(const struct report *report, const struct site *first)
{
    struct site sum = {.kind = first->kind};
    FOR_EACH (struct site, leak, report->leaks) {
        if (leak->kind == first->kind && sort_of(leak) == sort_of(first)) {
            sum.objects += leak->objects;
            sum.references += leak->references;
            sum.bytes += leak->bytes;
            sum.per_second += leak->per_second;
            sum.bytes_per_second += leak->bytes_per_second;
        }
    }
    return sum;
}

static const char *advice_for(const struct site *leak)
{
    if (sort_of(leak) == SORT_OPENCV_POOL)
        return "The pool keeps released buffers for reuse, and limits their bytes but not their "
               "number. Set OPENCV_OPENCL_BUFFERPOOL_LIMIT=0 to turn it off. If the line still "
               "grows, the program itself keeps its UMats.";
    if (sort_of(leak) == SORT_FREED_LATE)
        return "A longer run would hold more. Find the list, map or cache that keeps them, and "
               "give it a limit. If it has one, run for longer, or skip the warm-up with --since.";
    if (leak->is_workers_table)
        return "This is no leak, and --fail-on does not count it. A multiprocessing worker ends "
               "without freeing its Python objects.";
    if (leak->kind == KIND_MAPPING)
        return "Unmap each mapping once the host is done with it.";
    if (leak->is_retain)
        return "Give each retain a release. Making an object already gives it one reference.";
    if (leak->kind == KIND_EVENT && strcmp(leak->api, "opencl") == 0)
        return "Each call that is given an event to fill makes a new one. Release each, or pass "
               "NULL. "
               "On some drivers an event keeps its command's buffers alive.";
    return leak->growth == GROWTH_STEADY
               ? "Release each one when it is done with, or make one and reuse it."
               : "Release what is done with. If it is meant to last, suppress it with --suppress.";
}

static double growth_on_device(const struct report *report, const struct site *first)
{
    double sum = 0;
    FOR_EACH (struct site, leak, report->leaks)
        sum += leak->kind == first->kind && sort_of(leak) == sort_of(first)
                   ? site_growth_on_device(report, leak)
                   : 0;
    return sum;
}

static void cite_rate(struct report *report, struct finding *finding, const struct site *sum,
                      double on_device)
{
    struct pool *pool = report->pool;
    if (sum->per_second <= 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_slow = sum->per_second < 2;
    g_string_printf(text, "Growing by %s %s",
                    format_number(pool, (uint64_t)(sum->per_second * (is_slow ? 3600 : 1) + 0.5)),
                    is_slow ? "an hour" : "a second");
    if (sum->bytes_per_second >= 1)
        g_string_append_printf(text, ", or %s a second",
                               format_bytes(pool, (uint64_t)sum->bytes_per_second));
    double until_full = report_seconds_until_full(report, on_device);
    if (until_full > 0)
        g_string_append_printf(text, ". At that rate the device is full in %s",
                               format_duration(pool, until_full));
    finding_cite(report, finding, NULL, pool_string(pool, text->str));
}

static void cite_leak(struct report *report, struct finding *finding, const struct site *leak)
{
    struct pool *pool = report->pool;
    const char *origin = site_origin(leak) ? pool_printf(pool, " (made at %s)",
                                                         format_place(pool, site_origin(leak)))
                                           : "";
    const char *device = leak->device > 0 ? pool_printf(pool, " on device %d", leak->device) : "";
    finding_cite(report, finding, leak->stack,
                 pool_printf(pool, "%s%s %s %s%s", format_held(pool, leak), device,
                             leak->is_retain ? "kept by" : "from", leak->call, origin));
}

static bool all_reached_their_end(const struct report *report)
{
    FOR_EACH (struct process, process, report->processes) {
        if (process->state != PROCESS_EXITED && !process_ended_well(process))
            return false;
    }
    return true;
}

static enum severity severity_of(const struct site *sum, enum sort sort)
{
    if (sort >= SORT_GROWING)
        return SEVERITY_FAULT;
    bool is_costly = sum->bytes > 0 || sum->kind == KIND_MAPPING;
    return is_costly && sort == SORT_ONCE ? SEVERITY_WASTE : SEVERITY_NOTE;
}

static const char *title_for(const struct report *report, const struct site *sum, enum sort sort)
{
    bool is_one = (sum->objects > 0 ? sum->objects : sum->references) == 1;
    const char *verb = sum->kind == KIND_MAPPING ? "unmapped" : "released";
    const char *held = format_held(report->pool, sum);
    if (sort == SORT_OPENCV_POOL)
        return pool_printf(report->pool, "OpenCV's buffer pool keeps growing, and holds %s", held);
    if (sort == SORT_FREED_LATE)
        return pool_printf(report->pool,
                           "%s piled up: their number kept growing, and they were %s only %s", held,
                           verb, report->window.until > 0 ? "after the window" : "at the end");
    if (sort == SORT_GROWING)
        return pool_printf(report->pool, "%s were never %s, and their number keeps growing", held,
                           verb);
    if (sort == SORT_WORKERS_TABLE)
        return pool_printf(report->pool, "%s %s made once, and held until the worker left normally",
                           held, is_one ? "was" : "were");
    if (!all_reached_their_end(report))
        return pool_printf(report->pool, "%s %s not been %s", held, is_one ? "has" : "have", verb);
    return pool_printf(report->pool, "%s %s never %s", held, is_one ? "was" : "were", verb);
}

static void find_leaks(struct report *report, enum growth growth)
{
    struct finding *findings[KIND_COUNT][SORT_COUNT] = {0};
    const struct kind_total *buffers = &report->totals[KIND_BUFFER];
    FOR_EACH (struct site, leak, report->leaks) {
        if (leak->growth != growth)
            continue;
        struct finding **finding = &findings[leak->kind][sort_of(leak)];
        if (!*finding) {
            struct site sum = sum_of(report, leak);
            *finding = finding_add(report, growth == GROWTH_STEADY ? "growing-leak" : "leak",
                                   severity_of(&sum, sort_of(leak)),
                                   title_for(report, &sum, sort_of(leak)), advice_for(leak));
            if (leak->kind == KIND_EVENT && !leak->was_freed_late && buffers->made > 1 &&
                buffers->objects == 0)
                finding_cite(report, *finding, NULL,
                             pool_printf(report->pool,
                                         "All %s buffers were released; the events were not",
                                         format_number(report->pool, buffers->made)));
            cite_rate(report, *finding, &sum, growth_on_device(report, leak));
        }
        leak->finding = *finding;
        cite_leak(report, *finding, leak);
    }
}

void find_growing_leaks(struct report *report)
{
    find_leaks(report, GROWTH_STEADY);
}

void find_other_leaks(struct report *report)
{
    find_leaks(report, GROWTH_ONCE);
}

struct finding *finding_of_leak_that_fills_the_device(const struct report *report)
{
    uint64_t capacity = report_device_bytes(report);
    FOR_EACH (struct site, leak, report->leaks) {
        if (leak->growth == GROWTH_STEADY && kind_is_on_device(leak->kind) && capacity > 0 &&
            leak->bytes > site_maker(leak)->contained.bytes + capacity / 2)
            return leak->finding;
    }
    return NULL;
}

static const char *format_unfreed(struct pool *pool, const struct unfreed *unfreed)
{
    const struct site *holder = unfreed->holder;
    const char *what =
        pool_printf(pool, "%s made at %s",
                    format_objects(pool, unfreed->site->kind, unfreed->count, unfreed->bytes),
                    format_place(pool, unfreed->site->stack));
    return holder ? pool_printf(pool, "%s, still referred to by %s from %s", what,
                                trace_kind_name(holder->kind, 2), holder->call)
                  : pool_printf(pool, "%s, perhaps in commands that have not run", what);
}

/* What a leaked object keeps alive is a result of that leak. */
void find_unfreed_memory(struct report *report)
{
    struct pool *pool = report->pool;
    GPtrArray *others = pool_list(pool);
    uint64_t bytes = 0;
    FOR_EACH (struct unfreed, unfreed, report->unfreed) {
        const struct site *holder = unfreed->holder;
        if (holder && holder->finding && unfreed->bytes > 0) {
            finding_add_consequence(
                report, holder->finding, NULL,
                pool_printf(pool, "the driver has not freed %s", format_unfreed(pool, unfreed)));
            holder->finding->severity = MIN(holder->finding->severity, SEVERITY_WASTE);
        } else if ((holder && holder->references > 0) ||
                   unfreed->count >= LEAST_UNEXPLAINED_UNFREED) {
            g_ptr_array_add(others, unfreed);
            bytes += unfreed->bytes;
        }
    }
    if (bytes == 0)
        return;
    struct finding *finding =
        finding_add(report, "unfreed-memory", SEVERITY_WASTE,
                    pool_printf(pool, "The program released %s that the driver has not freed",
                                format_bytes(pool, bytes)),
                    "Memory is freed only when nothing refers to it. Release what does, and let "
                    "the queue finish.");
    FOR_EACH (struct unfreed, unfreed, others)
        finding_cite(report, finding, unfreed->holder ? unfreed->holder->stack : NULL,
                     format_unfreed(pool, unfreed));
}

/* The least that a stretch of samples held: a leak raises the floor, where work raises the peaks.
 */
static struct trace_sample floor_of(const struct trace_sample *samples, size_t count)
{
    struct trace_sample least = samples[0];
    for (size_t i = 1; i < count; i++) {
        least.objects = MIN(least.objects, samples[i].objects);
        least.bytes = MIN(least.bytes, samples[i].bytes);
        least.resident_bytes = MIN(least.resident_bytes, samples[i].resident_bytes);
    }
    return least;
}

/* The first fifth is warm-up. After it, memory must rise in every fifth, and the counts must not.
 */
static uint64_t hidden_growth(const struct process *process, struct growth_window window,
                              double *seconds)
{
    const struct trace_sample *samples = process->samples;
    size_t count = process->sample_count;
    for (; count > 0 && (double)samples->time_ns < window.from * 1e9; count--)
        samples++;
    while (count > 0 && (double)samples[count - 1].time_ns > window.to * 1e9)
        count--;
    if (count < LEAST_SAMPLES)
        return 0;
    size_t fifth = count / 5;
    struct trace_sample first = floor_of(samples + fifth, fifth);
    struct trace_sample last = first;
    for (size_t part = 2; part < 5; part++) {
        struct trace_sample next = floor_of(samples + part * fifth, fifth);
        if (next.resident_bytes < last.resident_bytes + LEAST_HIDDEN_GROWTH / 8)
            return 0;
        last = next;
    }
    *seconds = (double)(last.time_ns - first.time_ns) / 1e9;
    uint64_t growth = last.resident_bytes - first.resident_bytes;
    return last.objects <= first.objects + 2 && last.bytes <= first.bytes + growth / 4 ? growth : 0;
}

void find_hidden_growth(struct report *report)
{
    struct pool *pool = report->pool;
    FOR_EACH (struct process, process, report->processes) {
        double seconds = 0;
        uint64_t growth = hidden_growth(process, window_in(report, process), &seconds);
        if (growth < LEAST_HIDDEN_GROWTH)
            continue;
        struct finding *finding =
            finding_add(report, "hidden-growth", SEVERITY_WASTE,
                        "The process keeps growing although its GPU objects balance",
                        "The leak is in the program's own heap or in the driver, or a queue is "
                        "never drained. A heap "
                        "profiler such as heaptrack tells which.");
        finding_cite(report, finding, NULL,
                     pool_printf(pool, "%s (pid %u) grew by %s in %s", process->program,
                                 (unsigned)process->pid, format_bytes(pool, growth),
                                 format_duration(pool, seconds)));
    }
}
