/* The rule "finish = yes": waits for each launch of the kernels that it names. */
#include "opencl/diagnose/diagnose.h"
#include "opencl/features/observer.h"
#include "policy/active_rules.h"

static void finish_if_ruled(struct launch *launch)
{
    if (!launch_is_under_way(launch) || !rules_mention(RULE_FINISH))
        return;
    struct device device;
    device_identify(launch->call, device_of_queue(launch->call, launch->queue), &device);
    struct subject subject = kernel_subject(launch->kernel, &device);
    if (rules_turn_on(&subject, RULE_FINISH))
        diagnose_own_wait(launch, DRIVER(launch->call, clFinish)(launch->queue));
}

const struct launch_observer finish_observer = {.after = finish_if_ruled};
