/* Counts the launches of each kernel in the trace. */
#include "opencl/features/observer.h"
#include "record/kernel_table.h"

static void count(struct launch *launch)
{
    if (launch_is_under_way(launch))
        kernel_count_launch(&launch->kernel->entry);
}

const struct launch_observer counting_observer = {.after = count};
