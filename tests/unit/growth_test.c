/* Plays made-up runs into a history, as the ledger would, and judges them. */
#include "base/base.h"
#include "formats/growth.h"
#include "formats/history.h"

#include <criterion/criterion.h>
#include <math.h>

enum {
    SEEDS = 200
};

static struct run {
    struct trace_history history;
    double seconds;
    uint64_t calls;
    uint64_t jobs;
    uint64_t held;
    uint64_t most;
    bool has_released;
    struct trace_moment last_work;
    uint64_t random;
} run;

static void begin(uint64_t seed)
{
    run = (struct run){.random = seed * 0x9e3779b97f4a7c15 + 1};
}

static uint32_t below(uint32_t limit)
{
    run.random = run.random * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(run.random >> 33) % limit;
}

/* The real clock moves once in 4 ms. */
static void work(bool is_job)
{
    run.calls++;
    run.jobs += is_job;
    run.has_released &= !is_job;
    run.seconds += 1e-6;
    run.last_work = (struct trace_moment){(float)((double)(uint64_t)(run.seconds * 250) / 250),
                                          (float)run.calls, (float)run.jobs};
}

static void take(int count)
{
    while (count-- > 0) {
        work(run.has_released);
        run.held++;
        run.most = MAX(run.most, run.held);
        if (run.most >= 4)
            history_note_take(&run.history, run.last_work, run.held);
    }
}

static void release(int count)
{
    while (count-- > 0) {
        run.held--;
        run.has_released = true;
        if (run.most >= 4)
            history_note_release(&run.history, run.last_work, run.held);
    }
}

static void hold(int count)
{
    take(count - (int)run.held);
    release((int)run.held - count);
}

static void idle(double seconds)
{
    run.seconds += seconds;
}

/* Requests, each with a launch and a copy, that leave `lost` objects behind. */
static void serve(int requests, double seconds_each, int lost)
{
    for (int i = 0; i < requests; i++) {
        take(lost);
        work(true);
        work(false);
        idle(seconds_each);
    }
}

static struct growth_verdict judge(double from, double to)
{
    return growth_judge(
        (struct growth_history){run.history.spans, run.history.count, run.last_work},
        (struct growth_window){from, to});
}

/* It must not matter whether the program frees everything as it ends. */
static bool grows(void)
{
    bool is_growing = judge(0, INFINITY).is_growing;
    hold(0);
    cr_expect_eq(judge(0, INFINITY).is_growing, is_growing);
    return is_growing;
}

/* Seconds for each request: from too short for the clock, to a run of months. */
static const double paces[] = {0, 1e-4, 0.02, 1, 3600};

/* Defines a shape that must get this verdict at every pace. */
#define SHAPE(name, verdict)                                             \
    static void play_##name(double pace);                                \
    Test(growth, name)                                                   \
    {                                                                    \
        for (size_t i = 0; i < COUNT_OF(paces); i++) {                   \
            begin(i);                                                    \
            play_##name(paces[i]);                                       \
            cr_expect_eq(grows(), verdict, "at a pace of %g", paces[i]); \
        }                                                                \
    }                                                                    \
    static void play_##name(double pace)

/* The same for a random shape, which may be misjudged for so many seeds in a hundred. */
#define RANDOM_SHAPE(name, verdict, percent)                              \
    static void play_##name(double pace);                                 \
    Test(growth, name)                                                    \
    {                                                                     \
        size_t wrong = 0;                                                 \
        for (size_t seed = 0; seed < SEEDS; seed++) {                     \
            begin(seed);                                                  \
            play_##name(paces[seed % COUNT_OF(paces)]);                   \
            wrong += grows() != (verdict);                                \
        }                                                                 \
        cr_expect_leq(wrong, SEEDS *(percent) / 100, "%zu wrong", wrong); \
    }                                                                     \
    static void play_##name(double pace)

SHAPE(a_steady_leak, true)
{
    serve(500, pace, 1);
}

SHAPE(a_leak_of_ten_requests, true)
{
    serve(10, pace, 1);
}

SHAPE(a_leak_of_a_hundred_thousand, true)
{
    serve(100000, pace, 1);
}

SHAPE(a_slow_leak, true)
{
    for (int i = 0; i < 10; i++) {
        take(1);
        serve(300, pace, 0);
    }
}

SHAPE(three_steps, true)
{
    for (int i = 0; i < 3; i++) {
        take(20);
        serve(60, pace, 0);
    }
}

SHAPE(many_steps, true)
{
    for (int i = 0; i < 30; i++) {
        take(200);
        serve(60, pace, 0);
    }
}

SHAPE(a_leak_that_starts_late, true)
{
    serve(700, pace, 0);
    serve(200, pace, 1);
}

SHAPE(a_slow_leak_after_a_large_warm_up, true)
{
    serve(100, pace, 10);
    for (int i = 0; i < 30; i++)
        serve(50, pace, 0), take(1);
}

SHAPE(a_leak_after_a_burst_that_was_freed, true)
{
    take(300);
    serve(20, pace, 0);
    hold(0);
    serve(400, pace, 1);
}

SHAPE(a_leak_between_long_idle_times, true)
{
    work(false);
    idle(1000 * pace + 5);
    serve(100, pace, 1);
    idle(1000 * pace + 5);
    serve(1, 0, 0);
}

SHAPE(a_leak_under_a_sawtooth, true)
{
    for (int i = 0; i < 50; i++) {
        serve(100, pace, 1);
        release(99);
    }
}

SHAPE(a_leak_under_a_few_teeth, true)
{
    for (int i = 0; i < 6; i++) {
        serve(50, pace, 1);
        release(40);
    }
}

SHAPE(a_leak_that_slows_the_program, true)
{
    for (int i = 0; i < 300; i++)
        serve(1, pace * i / 100, 1);
}

RANDOM_SHAPE(a_noisy_leak, true, 0)
{
    for (int i = 0; i < 400; i++) {
        hold(i / 4 + (int)below(20));
        serve(1, pace, 0);
    }
}

RANDOM_SHAPE(a_leak_on_a_rare_path, true, 2)
{
    for (int i = 0; i < 2000; i++)
        serve(1, pace, below(50) == 0);
}

Test(growth, a_leak_with_no_other_work)
{
    for (int i = 0; i < 20; i++)
        take(1), idle(0.005);
    cr_expect(grows());
}

Test(growth, a_leak_between_two_flurries)
{
    serve(50000, 0, 0);
    serve(400, 0.02, 1);
    serve(5000, 0, 0);
    cr_expect(grows());
}

SHAPE(a_handful, false)
{
    serve(7, pace, 1);
}

SHAPE(warm_up, false)
{
    serve(100, pace, 1);
    serve(100, pace, 0);
}

SHAPE(warm_up_and_one_late_burst, false)
{
    serve(50, pace, 1);
    serve(400, pace, 0);
    take(30);
}

SHAPE(a_quick_warm_up_of_a_slow_service, false)
{
    serve(1000, 0, 1);
    serve(20, pace + 0.02, 0);
}

SHAPE(a_ring_that_fills_late, false)
{
    serve(60, pace, 1);
    for (int i = 0; i < 30; i++)
        serve(1, pace, 1), release(1);
}

SHAPE(a_ring_that_fills_early, false)
{
    serve(60, pace, 1);
    for (int i = 0; i < 5000; i++)
        serve(1, pace, 1), release(1);
}

SHAPE(a_table_and_nothing_else, false)
{
    idle(pace);
    take(1000);
}

SHAPE(a_table_and_one_job, false)
{
    take(12);
    serve(1, pace, 0);
}

SHAPE(a_burst_in_the_middle, false)
{
    serve(20, pace, 0);
    take(30);
    serve(400, pace, 0);
}

SHAPE(a_burst_at_the_end, false)
{
    serve(400, pace, 0);
    take(1000);
}

SHAPE(two_bursts, false)
{
    take(100);
    serve(100, pace, 0);
    take(100);
    serve(10, pace, 0);
}

SHAPE(a_batch_that_loads_slowly_and_launches_once, false)
{
    for (int i = 0; i < 500; i++)
        take(1), work(false), idle(pace);
    serve(1, 0, 0);
}

SHAPE(a_batch_that_prepares_each_input_and_then_consumes_it, false)
{
    serve(200, pace, 1);
    for (int i = 0; i < 200; i++)
        serve(1, pace, 0), release(1);
}

SHAPE(batches_that_get_larger, false)
{
    for (int size = 16; size <= 1024; size *= 2) {
        hold(0);
        serve(size, pace, 1);
    }
}

RANDOM_SHAPE(a_sawtooth_that_ends_anywhere, false, 0)
{
    for (int i = 110 + (int)below(1000); i > 0; i--) {
        serve(1, pace, 1);
        if (run.held == 100)
            hold(0);
    }
}

RANDOM_SHAPE(a_cache_with_random_keys, false, 1)
{
    bool is_cached[100] = {0};
    for (int i = 600 + (int)below(2000); i > 0; i--) {
        uint32_t key = below(COUNT_OF(is_cached));
        serve(1, pace, !is_cached[key]);
        is_cached[key] = true;
    }
}

RANDOM_SHAPE(noise_about_a_level, false, 0)
{
    for (int i = 100 + (int)below(1000); i > 0; i--) {
        hold(20 + (int)below(40));
        serve(1, pace, 0);
    }
}

RANDOM_SHAPE(a_queue_whose_length_wanders, false, 5)
{
    for (int i = 0; i < 2000; i++) {
        int length = (int)run.held + (int)below(9) - 4;
        hold(MAX(0, MIN(length, 50)));
        serve(1, pace, 0);
    }
}

Test(growth, the_rate_leaves_out_the_warm_up)
{
    serve(100, 0.001, 10);
    serve(1000, 0.02, 1);
    struct growth_verdict verdict = judge(0, INFINITY);
    cr_expect_float_eq(verdict.per_second, 50, 1);
    cr_expect_eq(verdict.reached, 2000);
}

Test(growth, a_window_judges_only_its_own_time)
{
    serve(100, 0.1, 0);
    serve(100, 0.1, 1);
    serve(100, 0.1, 0);
    cr_expect_not(judge(0, INFINITY).is_growing);
    cr_expect_not(judge(0, 9).is_growing);
    cr_expect(judge(10, 20).is_growing);
    cr_expect(judge(12, 18).is_growing);
    struct growth_verdict verdict = judge(21, INFINITY);
    cr_expect_not(verdict.is_growing);
    cr_expect(verdict.before == 100 && verdict.after == 100);
}

Test(growth, the_last_minutes_of_a_month_keep_their_detail)
{
    for (int i = 0; i < 30 * 86400 / 10; i++)
        take(20), serve(1, 10, 0), release(20);
    serve(300, 1, 1);
    cr_expect_not(judge(0, INFINITY).is_growing);
    cr_expect(judge(run.seconds - 300, INFINITY).is_growing);
}

Test(growth, a_window_that_is_too_fine_says_so)
{
    serve(100000, 1, 1);
    cr_expect(judge(1000, 1010).is_blurred);
    cr_expect_not(judge(99000, INFINITY).is_blurred);
}
