/* One way to repair a launch. A new one is a file in strategies/ and a row in strategies.def. */
#pragma once

#include "clc/behaviour.h"
#include "plan/plan.h"

/* What the planner has found out about the kernel. */
struct kernel_analysis {
    struct preprocessed code; /* has no tokens if the source could not be read */
    struct behaviour behaviour;
    bool is_forced; /* a rule vouches for the strategy, whatever the kernel does */
};

#define VIOLATION_BIT(violation) (1U << (violation))
/* With VIOLATION_NONE, the driver rejected what it says that it allows. */
#define ANY_EXCESS                                                     \
    (VIOLATION_BIT(VIOLATION_NONE) | VIOLATION_BIT(VIOLATION_DEVICE) | \
     VIOLATION_BIT(VIOLATION_ITEM) | VIOLATION_BIT(VIOLATION_KERNEL))

struct strategy {
    unsigned handles; /* the violations that it cures */
    bool rebuilds;    /* it launches a variant kernel, built from the source that it gives */
    bool (*applies)(const struct plan_context *context, const struct kernel_analysis *analysis);
    /* Fails the arena, with the reason, if it cannot be exact. If it only lacks the means, it sets
     * the plan's reason and advice. */
    void (*plan)(const struct plan_context *context, const struct kernel_analysis *analysis,
                 struct plan *plan);
};

#define STRATEGY(name) extern const struct strategy strategy_##name;
#include "rules/strategies.def"
#undef STRATEGY
