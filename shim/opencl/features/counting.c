/* Counts the launches of each kernel in the trace. */
#include "opencl/features/observer.h"
#include "record/counters.h"

static void count(struct launch *launch)
{
    if (launch_is_under_way(launch))
        counter_add_launch(&launch->kernel->record, launch->kernel->name);
}

const struct launch_observer counting_observer = {.after = count};
