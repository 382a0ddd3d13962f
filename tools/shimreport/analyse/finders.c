#include "shimreport/analyse/finders.h"

#include "base/base.h"
#include "shimreport/analyse/outcome.h"

/* What the program got over matters less than any other note. */
static unsigned rank_of(const struct finding *finding)
{
    return finding->severity + (strcmp(finding->type, "recovered-call") == 0);
}

static int worst_first(const void *a, const void *b)
{
    return -LARGER_FIRST(rank_of(*(const struct finding *const *)a),
                         rank_of(*(const struct finding *const *)b));
}

void findings_collect(struct report *report)
{
    /* A cause comes before its effects: a growing leak, then the allocation that fails over it. */
    static void (*const finders[])(struct report *) = {
        find_wrong_results,
        find_misuse,
        find_growing_leaks,
        find_containment,
        find_unrepaired_launches,
        find_oversize_launches,
        find_errors,
        find_workarounds,
        find_emulations,
        find_unfollowed_calls,
        find_hidden_growth,
        find_other_leaks,
        find_unfreed_memory,
        find_repeated_builds,
        find_cpu_devices,
        find_repairs,
    };
    for (size_t i = 0; i < COUNT_OF(finders); i++)
        finders[i](report);
    find_missing_work(report);
    find_endings(report);
    g_ptr_array_sort(report->findings, worst_first);
}
