/* What the planner is told about a launch that the driver rejected, and what it answers. */
#pragma once

#include "plan/analysis.h"
#include "plan/geometry.h"
#include "rules/lookup.h"

/* It is all zeros if there is no tool. */
struct fold_answer {
    const char *text;     /* what the tool printed */
    const char *obstacle; /* with `advice`, why it did not run */
    const char *advice;
    bool may_pass;
};

/* `standard` may be NULL. */
typedef struct fold_answer fold_back_end(struct arena *arena, const char *kernel, const char *code,
                                         const char *standard);

struct plan_context {
    struct arena *arena;
    struct ndrange ndrange;
    struct launch_extent extent;
    struct limits limits;
    size_t parts;      /* how many launches a rule wants in place of this one; else 0 */
    bool has_offsets;  /* the device takes a global offset */
    size_t limit;      /* the largest group to try */
    size_t user_limit; /* the one that rules and settings make the program see; else SIZE_MAX */
    const struct sections *rules;
    struct subject subject;

    const char *source; /* with its headers copied in, as they were at the build */
    const char *options;
    struct analysis *analysis; /* of that source with those options */
    bool source_was_edited;    /* by a rule; the fingerprint is from before the edit */
    const char *why_no_source;
    const char *source_advice;
    const char *why_no_rebuild; /* NULL if a rebuilt kernel could be given the arguments */
    struct compiler compiler;
    fold_back_end *fold;
    bool keeps_sources; /* the trace has every program's, for shimreport fold */
    uint64_t *fold_ns;  /* if it is set, the time that `fold` takes is added to it */
};

struct plan {
    const char *strategy; /* its name; NULL if the launch stays unrepaired */
    size_t local[DIMENSIONS];
    bool keeps_groups;    /* the global size shrinks with the group; otherwise it stays */
    bool takes_any_group; /* any other group that divides the global size would do as well */
    bool needs_extent;    /* it holds only for this global size and offset */
    const char *source;   /* with `options`, the program to build; NULL to use the original */
    const char *prelude;  /* what goes before it, if anything */
    const char *options;

    /* With `advice`, if it stays unrepaired; else why it is unproven, if it is. */
    const char *reason;
    const char *advice;
    bool may_pass;            /* the reason is a shortage, so the next launch plans again */
    const char *code_to_fold; /* with `standard`, if only the lack of the tool stands in the way */
    const char *standard;
};
