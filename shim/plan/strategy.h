/* One way to repair a launch. A new one is a file in strategies/ and a row in strategies.def. */
#pragma once

#include "clc/behaviour.h"
#include "plan/plan.h"

/* What holds for all the kernels of a program. It is all zero if the source could not be read. */
struct program_facts {
    bool is_read;
    bool has_loops;
    bool uses_line_numbers; /* for these three, see struct preprocessed */
    const char *reused_id;
    const char *reused_launch_id;
    const char *misused_name; /* see name_misused_for_required_size() */
    struct program_behaviour *behaviour;
    const char *why_no_behaviour;
};

/* What the planner has found out about the kernel. */
struct kernel_analysis {
    struct program_facts code;
    struct behaviour behaviour;
    bool is_forced; /* a rule vouches for the strategy, whatever the kernel does */
};

#define VIOLATION_BIT(violation) (1U << (violation))
/* With VIOLATION_NONE, the driver rejected what it says that it allows. */
#define ANY_EXCESS                                                     \
    (VIOLATION_BIT(VIOLATION_NONE) | VIOLATION_BIT(VIOLATION_DEVICE) | \
     VIOLATION_BIT(VIOLATION_ITEM) | VIOLATION_BIT(VIOLATION_KERNEL))
#define UNEVEN_GROUPS VIOLATION_BIT(VIOLATION_UNEVEN)
/* The program leaves the size to the driver, so nobody knows which groups the kernel would see. */
#define UNKNOWN_GROUPS (UNEVEN_GROUPS << 1)

struct strategy {
    unsigned handles; /* the violations that it cures */
    bool rebuilds;    /* it launches a variant kernel, built from the source that it gives */
    bool (*applies)(const struct plan_context *context, const struct kernel_analysis *analysis);
    /* Fails the arena, with the reason, if it cannot be exact. If it only lacks the means, it sets
     * the plan's reason and advice. */
    void (*plan)(const struct plan_context *context, const struct kernel_analysis *analysis,
                 struct plan *plan);
};

/*
 * Work on the whole source belongs in a fact, or a program's kernels would each repeat it. The
 * finder is given the plan's context, and gets the tokens from strategy_preprocess().
 */
void *strategy_recall(const struct plan_context *context, fact_finder *find);
struct preprocessed strategy_preprocess(struct arena *scratch, const struct plan_context *context);
/* For a strategy that turns reqd_work_group_size into a hint. Fails the arena if it cannot. */
void strategy_check_required_size(const struct plan_context *context,
                                  const struct kernel_analysis *analysis);
/* Fails the arena unless a variant kernel could stand in for the program's. */
void strategy_check_can_rebuild(const struct plan_context *context,
                                const struct kernel_analysis *analysis);

/* Whether the launch is to be split, and its groups can stay as they are. */
bool strategy_only_splits(const struct plan_context *context);
/* Makes any strategy's plan right for a launch in parts, or fails the arena. See split.c. */
void strategy_split_plan(const struct plan_context *context, const struct kernel_analysis *analysis,
                         struct plan *plan);

#define STRATEGY(name) extern const struct strategy strategy_##name;
#include "rules/strategies.def"
#undef STRATEGY
