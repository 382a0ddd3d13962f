/*
 * A needless restart costs as much as a late one, so one step or burst must not look like a leak.
 * The latest readings are cut into four parts, and count as growth only if
 * - the floor rises from each part to the next, and within the last. The slowest rise is the rate;
 * - where the readings are few, the floor has risen above the first part's peak;
 * - the last part is higher than anything before these readings, which a sawtooth never is;
 * - they cover enough time for the forecast that they give.
 * That is tried on ever more readings, since a slow leak shows only over a long time.
 */
#include "shimreport/analyse/forecast.h"

#include "base/base.h"

#include <math.h>

enum {
    PARTS = 4,
    READINGS_FOR_SURE_FLOORS = 128,
    /* Growth must have lasted this long, unless even less time is left. */
    LEAST_SECONDS = 10,
    /* A forecast reaches at most this many times as far as the readings do. */
    FARTHEST_REACH = 60,
};

/* Several readings as one. */
static struct reading merged(const struct reading *readings, size_t count)
{
    struct reading all = readings[0];
    for (size_t i = 1; i < count; i++) {
        all.low = MIN(all.low, readings[i].low);
        all.high = MAX(all.high, readings[i].high);
    }
    return all;
}

/* Merges the two neighbours that cover the least time for their age. */
static void make_room(struct forecast *forecast, double now)
{
    struct reading *readings = forecast->readings;
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i + 2 < forecast->count; i++) {
        double share =
            (readings[i + 2].seconds - readings[i].seconds) / (now - readings[i].seconds);
        best = share < least ? i : best;
        least = MIN(least, share);
    }
    readings[best] = merged(&readings[best], 2);
    forecast->count--;
    memmove(&readings[best + 1], &readings[best + 2],
            (forecast->count - best - 1) * sizeof *readings);
}

void forecast_add(struct forecast *forecast, double seconds, double bytes, bool is_warm_up)
{
    if (is_warm_up) {
        forecast->warm_up_high = MAX(forecast->warm_up_high, bytes);
        return;
    }
    if (forecast->count == FORECAST_READINGS)
        make_room(forecast, seconds);
    forecast->readings[forecast->count++] = (struct reading){seconds, bytes, bytes};
}

static struct reading part_of(const struct reading *readings, size_t count, size_t part)
{
    size_t start = count * part / PARTS;
    return merged(readings + start, count * (part + 1) / PARTS - start);
}

static double slowest_rise(const struct reading *readings, size_t count)
{
    double rate = INFINITY;
    for (size_t i = 1; i < PARTS; i++) {
        struct reading from = part_of(readings, count, i - 1);
        struct reading to = part_of(readings, count, i);
        rate = MIN(rate, (to.low - from.low) / (to.seconds - from.seconds));
    }
    return rate;
}

/* By the latest `count` readings. */
static double seconds_left_by(const struct forecast *forecast, size_t count, double capacity)
{
    size_t earlier = forecast->count - count;
    const struct reading *first = &forecast->readings[earlier];
    const struct reading *latest = first + count - 1;
    struct reading part = part_of(first, count, PARTS - 1);
    double rate = slowest_rise(first, count);
    double height = earlier > 0 ? merged(forecast->readings, earlier).high : 0;
    bool has_stopped = count > PARTS && latest->low <= part.low;
    bool may_be_noise =
        count < READINGS_FOR_SURE_FLOORS && part.low <= part_of(first, count, 0).high;
    if (rate <= 0 || has_stopped || may_be_noise ||
        part.high <= MAX(height, forecast->warm_up_high))
        return INFINITY;
    /* It is the peaks that reach the limit. */
    double left = MAX(capacity - part.high, 0) / rate;
    double covered = latest->seconds - first->seconds;
    return covered >= MIN(left, MAX(LEAST_SECONDS, left / FARTHEST_REACH)) ? left : INFINITY;
}

double forecast_seconds_left(const struct forecast *forecast, double capacity)
{
    double left = INFINITY;
    for (size_t count = forecast->count; count >= PARTS; count -= 1 + count / 8)
        left = MIN(left, seconds_left_by(forecast, count, capacity));
    return left;
}

bool forecast_is_young(const struct forecast *forecast)
{
    return forecast->count < PARTS ||
           forecast->readings[forecast->count - 1].seconds - forecast->readings[0].seconds <
               LEAST_SECONDS;
}
