#include "shimreport/analyse/forecast.h"

#include <criterion/criterion.h>
#include <math.h>

enum {
    CAPACITY = 1000,
    HORIZON = 600,
    DAY = 86400,
};

/* The first time, in readings `step` apart, at which the device is forecast full within HORIZON. */
static double alarm_time(double (*level)(double), double step, double until)
{
    static struct forecast forecast;
    forecast = (struct forecast){0};
    for (int i = 0; i * step < until; i++) {
        forecast_add(&forecast, i * step, level(i * step), false);
        /* Far from full, a long run is only sampled, to keep the test quick. */
        bool is_judged = i < 400 || i % 50 == 0 || level(i * step) > 0.98 * CAPACITY;
        if (is_judged && forecast_seconds_left(&forecast, CAPACITY) <= HORIZON)
            return i * step;
    }
    return INFINITY;
}

static double remainder_of(double seconds, int period)
{
    return (int)seconds % period;
}

/* clang-format off */
static double steady(double seconds) { return seconds / 2; }
static double fast(double seconds) { return 100 * seconds; }
static double in_a_month(double seconds) { return CAPACITY * seconds / (30 * DAY); }
static double noisy(double seconds) { return seconds / 2 + remainder_of(seconds * 37, 101); }
static double batches(double seconds) { return (seconds - remainder_of(seconds, 60)) / 2; }
static double late(double seconds) { return seconds < 5000 ? 100 : seconds - 4900; }
static double warm_up(double seconds) { return seconds < 4 ? 100 * seconds : 400; }
static double one_step(double seconds) { return seconds < 100 ? 100 : 900; }
static double sawtooth(double seconds) { return seconds < 60 ? 600 : 10 * remainder_of(seconds, 60); }
static double level_noise(double seconds) { return 500 + remainder_of(seconds * 37, 101); }
/* clang-format on */

Test(forecast, a_steady_leak_is_met_at_the_horizon)
{
    cr_assert_float_eq(alarm_time(steady, 5, 3000), 2000 - HORIZON, 5);
    cr_assert_float_eq(alarm_time(late, 20, 7000), 5900 - HORIZON, 20);
}

Test(forecast, a_fast_leak_is_met_halfway)
{
    cr_assert_float_eq(alarm_time(fast, 1, 20), 5, 1);
}

Test(forecast, a_month_of_readings_is_merged)
{
    cr_assert_float_eq(alarm_time(in_a_month, 300, 31 * DAY), 30 * DAY - HORIZON, 300);
}

Test(forecast, uneven_leaks_are_met_in_time)
{
    double with_noise = alarm_time(noisy, 5, 3000);
    double in_batches = alarm_time(batches, 5, 3000);
    cr_assert(with_noise > 900 && with_noise < 1800 - HORIZON / 2.0, "%g", with_noise);
    cr_assert(in_batches > 900 && in_batches < 2000 - HORIZON / 2.0, "%g", in_batches);
}

Test(forecast, what_is_no_leak_is_never_met)
{
    double (*const levels[])(double) = {warm_up, one_step, sawtooth, level_noise};
    for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
        cr_assert(isinf(alarm_time(levels[i], 1, 2000)), "%zu", i);
}

Test(forecast, a_warm_up_shows_only_how_much_may_be_held)
{
    static struct forecast forecast;
    for (int i = 0; i < 100; i++) {
        forecast_add(&forecast, i, 10 * (i % 50), i < 50);
        cr_assert(isinf(forecast_seconds_left(&forecast, CAPACITY)));
    }
    forecast_add(&forecast, 100, 500, false);
    cr_assert_float_eq(forecast_seconds_left(&forecast, CAPACITY), 50, 1);
}
