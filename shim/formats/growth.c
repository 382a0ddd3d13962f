/*
 * A leak raises the floor, where work raises only the peaks. So a history is first reduced to the
 * rises of its floor: the count that the site never again went below. Releases after its last take
 * are left out, which is why a teardown hides nothing. The site is growing if the floor
 * - rose in several steps, and not in one burst;
 * - rose over a fair share of the run;
 * - was still rising late, by more than its noise and at a pace that is not dying away;
 * - and has not been level since for much longer than it ever paused.
 *
 * No one clock suits every run. Seconds cannot measure a short one, and stretch an idle end. Calls
 * stretch a flurry of work. Jobs tell loading from working. Each rule says which it trusts.
 */
#include "formats/growth.h"

#include "base/base.h"

enum {
    LEAST_STEPS = 3,
    MANY_STEPS = 8,
    /* Fewer calls than this after the last rise are only the program finishing. */
    CLOSING_CALLS = 8,
};

/* Shorter than this cannot be told from the scheduler's noise. */
static const float measurable_seconds = 0.1f;
/* Without a job between them, takes that are over sooner than this are one burst. */
static const float burst_seconds = 0.03f;
/* A level end counts when it is this many of the longest pause, and this share of the growth. */
static const float level_pauses = 2.5f;
static const float level_share = 0.2f;

struct rise {
    const struct trace_span *span;
    uint32_t floor; /* after it */
};

struct climb {
    struct trace_moment start; /* of the window */
    struct trace_moment end;
    uint32_t base;
    uint32_t noise;        /* the deepest recent fall that was followed by a take */
    bool has_rising_peaks; /* the last third of the window has a higher one than the middle */
    struct rise rises[TRACE_MAX_SPANS];
    size_t count;
};

static struct trace_moment since(struct trace_moment from, struct trace_moment to)
{
    return (struct trace_moment){to.seconds - from.seconds, to.calls - from.calls,
                                 to.jobs - from.jobs};
}

static struct trace_moment part_way(struct trace_moment from, struct trace_moment to, float share)
{
    struct trace_moment whole = since(from, to);
    return (struct trace_moment){from.seconds + share * whole.seconds,
                                 from.calls + share * whole.calls, from.jobs + share * whole.jobs};
}

/* The other clocks at a time, assuming even work between the moments that the history knows. */
static struct trace_moment moment_at(struct growth_history history, double seconds)
{
    struct trace_moment previous = {0};
    for (size_t i = 0; seconds > 0 && i <= 2 * history.count; i++) {
        const struct trace_span *span = i < 2 * history.count ? &history.spans[i / 2] : NULL;
        struct trace_moment next = !span ? history.end : i % 2 ? span->last : span->first;
        if (next.seconds > seconds)
            return part_way(previous, next,
                            (float)(seconds - previous.seconds) / since(previous, next).seconds);
        previous = next;
    }
    return previous;
}

static bool has_take(const struct trace_span *span)
{
    return span->high > 0;
}

/*
 * The last climb of a site that rises and falls may be only its next tooth. This measures the falls
 * in the last two thirds of the run, and returns the highest floor that they do not explain.
 */
static uint32_t allow_for_falls(struct climb *climb, const struct trace_span *spans, size_t count)
{
    float recent = part_way(climb->start, climb->end, 1.0f / 3).calls;
    uint32_t peak = 0;
    uint32_t trough = 0;
    struct trace_span previous = {0};
    for (const struct trace_span *span = spans; span < spans + count; span++) {
        if (!has_take(span))
            continue;
        bool is_recent = span->last.calls >= recent;
        uint32_t fall = is_recent && peak > span->low ? peak - span->low : 0;
        climb->noise = MAX(climb->noise, fall);
        if (fall > 0 && fall >= climb->noise / 2 && span->low < previous.high)
            trough = MIN(span->low, previous.low);
        peak = is_recent ? MAX(peak, span->high) : span->high;
        previous = *span;
    }
    uint32_t beyond_a_tooth =
        previous.high - (uint32_t)MIN(previous.high, 2 * (uint64_t)climb->noise);
    return MAX(trough, beyond_a_tooth);
}

static bool peaks_rise(const struct climb *climb, const struct trace_span *spans, size_t count)
{
    uint32_t middle = 0;
    uint32_t last = 0;
    for (const struct trace_span *span = spans; span < spans + count; span++) {
        if (span->last.calls >= part_way(climb->start, climb->end, 2.0f / 3).calls)
            last = MAX(last, span->high);
        else if (span->last.calls >= part_way(climb->start, climb->end, 1.0f / 3).calls)
            middle = MAX(middle, span->high);
    }
    return last > middle;
}

static void find_rises(struct climb *climb, const struct trace_span *spans, size_t count)
{
    uint32_t floors[TRACE_MAX_SPANS];
    uint32_t floor = allow_for_falls(climb, spans, count);
    for (size_t i = count; i-- > 0;) {
        floors[i] = MIN(floor, spans[i].high);
        floor = MIN(floor, spans[i].low);
    }
    floor = climb->base = MIN(climb->base, floor);
    for (size_t i = 0; i < count; i++) {
        if (floors[i] > floor) {
            floor = floors[i];
            climb->rises[climb->count++] = (struct rise){&spans[i], floor};
        }
    }
}

static struct trace_moment first_rise(const struct climb *climb)
{
    return climb->rises[0].span->first;
}

static struct trace_moment last_rise(const struct climb *climb)
{
    return climb->rises[climb->count - 1].span->last;
}

static uint32_t top(const struct climb *climb)
{
    return climb->rises[climb->count - 1].floor;
}

/* The first rise after the opening third of the growth, which may have been warm-up. */
static size_t first_late_rise(const struct climb *climb)
{
    struct trace_moment third = part_way(first_rise(climb), last_rise(climb), 1.0f / 3);
    size_t late = 1;
    while (late + 1 < climb->count && climb->rises[late].span->last.calls < third.calls &&
           climb->rises[late].span->last.seconds <= third.seconds)
        late++;
    return late;
}

/* Rises with no job and no time between them are one step. */
static size_t steps_from(const struct climb *climb, size_t first)
{
    bool is_paced = since(first_rise(climb), last_rise(climb)).seconds >= burst_seconds;
    size_t steps = 1;
    for (size_t i = first + 1; i < climb->count; i++) {
        struct trace_moment apart =
            since(climb->rises[i - 1].span->first, climb->rises[i].span->first);
        steps += apart.jobs > 0 || (is_paced && apart.seconds > 0);
    }
    return steps;
}

static bool rose_in_steps(const struct climb *climb)
{
    return steps_from(climb, 0) >= LEAST_STEPS &&
           steps_from(climb, first_late_rise(climb)) >= LEAST_STEPS - 1;
}

static bool rose_for_long(const struct climb *climb)
{
    struct trace_moment late =
        since(climb->rises[first_late_rise(climb)].span->first, last_rise(climb));
    struct trace_moment run = since(climb->start, climb->end);
    return late.calls >= run.calls / 8 ||
           (late.seconds >= burst_seconds && late.seconds >= run.seconds / 16);
}

static float in_seconds(struct trace_moment moment)
{
    return moment.seconds;
}

static float in_calls(struct trace_moment moment)
{
    return moment.calls;
}

/* What the floor gained after this share of the window, by one clock. */
static float gain_after(const struct climb *climb, float (*clock)(struct trace_moment), float share)
{
    float at = clock(part_way(climb->start, climb->end, share));
    float gain = 0;
    for (size_t i = 0; i < climb->count; i++) {
        float first = clock(climb->rises[i].span->first);
        float last = clock(climb->rises[i].span->last);
        float size = (float)(climb->rises[i].floor - (i ? climb->rises[i - 1].floor : climb->base));
        if (last > at)
            gain += first >= at ? size : size * (last - at) / (last - first);
    }
    return gain;
}

static bool kept_rising(const struct climb *climb, float (*clock)(struct trace_moment))
{
    float late = gain_after(climb, clock, 1.0f / 3);
    float last = gain_after(climb, clock, 2.0f / 3);
    size_t late_steps = steps_from(climb, first_late_rise(climb));
    bool is_above_noise = late > (float)climb->noise ||
                          (climb->has_rising_peaks &&
                           late > (float)climb->noise / (late_steps >= MANY_STEPS ? 8.0f : 3.0f));
    bool is_dying_away = late_steps >= MANY_STEPS && last < (late - last) / 3;
    return late >= MIN(GROWTH_LEAST, (float)(top(climb) - climb->base) / 2) && is_above_noise &&
           !is_dying_away;
}

static struct trace_moment longest_late_pause(const struct climb *climb)
{
    struct trace_moment longest = {0};
    for (size_t i = first_late_rise(climb); i < climb->count; i++) {
        struct trace_moment pause =
            since(climb->rises[i - 1].span->last, climb->rises[i].span->first);
        longest.seconds = MAX(longest.seconds, pause.seconds);
        longest.calls = MAX(longest.calls, pause.calls);
    }
    return longest;
}

static bool has_levelled_off(const struct climb *climb)
{
    struct trace_moment growth = since(first_rise(climb), last_rise(climb));
    struct trace_moment level = since(last_rise(climb), climb->end);
    struct trace_moment pause = longest_late_pause(climb);
    /* Under a sawtooth, the last two teeth cannot show a rise. */
    float pauses = climb->noise >= GROWTH_LEAST && climb->has_rising_peaks ? level_pauses + 1.5f
                                                                           : level_pauses;
    bool was_loading = growth.jobs == 0 && level.jobs > 0;
    bool went_on_working = level.calls >= CLOSING_CALLS && level.calls > pauses * pause.calls;
    bool is_long_in_time = level.seconds >= measurable_seconds &&
                           level.seconds > pauses * pause.seconds &&
                           level.seconds > level_share * growth.seconds;
    bool is_flurry = growth.seconds >= measurable_seconds && level.seconds < growth.seconds / 20;
    bool is_long_in_calls = level.calls > level_share * growth.calls && !is_flurry;
    return was_loading || (went_on_working && (is_long_in_time || is_long_in_calls));
}

static bool is_growing(const struct climb *climb)
{
    bool is_timed = since(climb->start, climb->end).seconds >= measurable_seconds;
    return climb->count >= LEAST_STEPS && top(climb) - climb->base >= GROWTH_LEAST &&
           rose_in_steps(climb) && rose_for_long(climb) &&
           (kept_rising(climb, in_calls) || (is_timed && kept_rising(climb, in_seconds))) &&
           !has_levelled_off(climb);
}

static double late_rate(const struct climb *climb)
{
    const struct rise *from = &climb->rises[first_late_rise(climb) - 1];
    double seconds = since(from->span->last, last_rise(climb)).seconds;
    return seconds >= measurable_seconds ? (top(climb) - from->floor) / seconds : 0;
}

static double middle_of(const struct trace_span *span)
{
    return ((double)span->first.seconds + span->last.seconds) / 2;
}

/* Whether a span that gained much lies across an edge, and is long beside the window. */
static bool blurs(const struct trace_span *span, uint32_t before, const struct climb *climb)
{
    float from = climb->start.seconds;
    float to = climb->end.seconds;
    bool is_across = (span->first.seconds < from && span->last.seconds > from) ||
                     (span->first.seconds < to && span->last.seconds > to);
    return is_across && span->held >= (uint64_t)before + GROWTH_LEAST &&
           since(span->first, span->last).seconds > (to - from) / 2;
}

struct growth_verdict growth_judge(struct growth_history history, struct growth_window window)
{
    struct growth_verdict verdict = {0};
    struct climb climb = {.start = moment_at(history, window.from),
                          .end = moment_at(history, window.to)};
    size_t skipped = 0;
    size_t inside = 0;
    for (size_t i = 0; i < history.count; i++) {
        const struct trace_span *span = &history.spans[i];
        verdict.is_blurred |= blurs(span, i ? span[-1].held : 0, &climb);
        if (middle_of(span) < window.from && inside == 0) {
            skipped++;
            verdict.before = verdict.after = verdict.reached = span->held;
        } else if (middle_of(span) <= window.to) {
            inside++;
            verdict.after = span->held;
            verdict.reached = has_take(span) ? span->high : verdict.reached;
        }
    }
    climb.base = verdict.before;
    find_rises(&climb, history.spans + skipped, inside);
    climb.has_rising_peaks = peaks_rise(&climb, history.spans + skipped, inside);
    verdict.is_growing = is_growing(&climb);
    if (verdict.is_growing) {
        verdict.floor = top(&climb);
        verdict.per_second = late_rate(&climb);
    }
    return verdict;
}
