#include "shimreport/analyse/build_costs.h"

#include "shimreport/analyse/outcome.h"

/* Any run waits a moment for its first builds, while the compiler itself starts. */
enum {
    MANY_BUILDS = 5,
    LEAST_SECONDS_OF_MANY = 1,
    LEAST_SECONDS_OF_FEW = 5,
};

static double total_seconds(const struct program *program)
{
    return program->build_seconds + program->fold_seconds + program->repair_seconds;
}

static int slowest_first(const void *a, const void *b)
{
    return LARGER_FIRST(total_seconds(*(const struct program *const *)a),
                        total_seconds(*(const struct program *const *)b));
}

void build_costs_judge(struct report *report)
{
    uint64_t builds = 0;
    double seconds = 0;
    bool is_repeated = false;
    g_ptr_array_sort(report->programs, slowest_first);
    FOR_EACH (struct program, program, report->programs) {
        if (!program->cache_would_serve)
            continue;
        builds += program->builds;
        seconds += program->build_seconds;
        is_repeated |= program->builds >= MANY_BUILDS;
    }
    double least = builds >= MANY_BUILDS ? LEAST_SECONDS_OF_MANY : LEAST_SECONDS_OF_FEW;
    report->cacheable_seconds = is_repeated || seconds >= least ? seconds : 0;
}
