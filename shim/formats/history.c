/*
 * A history is a list of spans, oldest first. A change goes into the newest span, or begins another
 * once the run has moved on, by time or by calls. When the list is full, the two neighbours that
 * lose least by it are merged.
 *
 * So a run of a millisecond has as many spans as a run of a month. Recent time is kept in more
 * detail than old time, and a long pause stays visible as the gap between two spans.
 */
#include "formats/history.h"

#include "base/base.h"

/* A span stays open for this share of the run so far, but never for longer than the next. */
static const float span_share = 1.0f / 32;
static const float longest_open_seconds = 0.1f;

/* The share of all calls that one span for both would cover, and its length against its age. */
static float cost_of_merging(const struct trace_span *pair, struct trace_moment now)
{
    struct trace_moment first = pair[0].first;
    struct trace_moment last = pair[1].last;
    return (last.calls - first.calls) / (now.calls + 1) +
           (last.seconds - first.seconds) / (now.seconds - first.seconds + longest_open_seconds);
}

static void merge_cheapest_pair(struct trace_history *history, struct trace_moment now)
{
    struct trace_span *spans = history->spans;
    size_t best = 0;
    for (size_t i = 1; i + 1 < history->count; i++) {
        if (cost_of_merging(&spans[i], now) < cost_of_merging(&spans[best], now))
            best = i;
    }
    spans[best].last = spans[best + 1].last;
    spans[best].low = MIN(spans[best].low, spans[best + 1].low);
    spans[best].high = MAX(spans[best].high, spans[best + 1].high);
    spans[best].held = spans[best + 1].held;
    history->count--;
    memmove(&spans[best + 1], &spans[best + 2], (history->count - best - 1) * sizeof *spans);
}

static bool is_over(const struct trace_span *span, struct trace_moment now)
{
    return now.calls - span->first.calls > now.calls * span_share ||
           now.seconds - span->first.seconds > MIN(now.seconds * span_share, longest_open_seconds);
}

static struct trace_span *note_change(struct trace_history *history, struct trace_moment now,
                                      uint64_t held)
{
    if (history->count == 0 || is_over(&history->spans[history->count - 1], now)) {
        if (history->count == TRACE_MAX_SPANS)
            merge_cheapest_pair(history, now);
        history->spans[history->count] = (struct trace_span){now, now, .low = UINT32_MAX};
        history->count++;
    }
    struct trace_span *span = &history->spans[history->count - 1];
    span->held = (uint32_t)MIN(held, UINT32_MAX);
    return span;
}

void history_note_take(struct trace_history *history, struct trace_moment now, uint64_t held)
{
    struct trace_span *span = note_change(history, now, held);
    span->last = now;
    span->low = MIN(span->low, span->held);
    span->high = MAX(span->high, span->held);
}

void history_note_release(struct trace_history *history, struct trace_moment now, uint64_t held)
{
    note_change(history, now, held);
}
