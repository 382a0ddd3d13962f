/* Explains a launch that the driver refused, and keeps one that it took until a wait succeeds. */
#include "opencl/diagnose/diagnose.h"
#include "opencl/features/observer.h"
#include "record/pending_launches.h"

static void keep_or_explain(struct launch *launch)
{
    if (!launch_is_under_way(launch)) {
        diagnose_launch(launch);
        return;
    }
    struct pending_launch pending = {
        LAUNCH_BY_OPENCL,
        launch->queue,
        .event = launch->event && launch->event != &launch->own_event ? *launch->event : NULL,
        .kernel = LOAD(launch->kernel->entry.record),
        .oversize = launch->call->is_decided ? 0 : diagnose_accepted_launch(launch),
        .dimensions = launch->global ? MIN(launch->dimensions, DIMENSIONS) : 0,
    };
    for (unsigned i = 0; i < pending.dimensions; i++) {
        pending.global[i] = launch->global[i];
        pending.local[i] = launch->local ? launch->local[i] : 0;
    }
    pending_add(&launch->call->base.origin, &pending);
}

const struct launch_observer pending_observer = {.after = keep_or_explain};
