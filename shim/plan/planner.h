/* Chooses the repair for a refused launch. It calls no driver; docs/repairs.md has the reasoning.
 */
#pragma once

#include "clc/options.h"
#include "clc/preprocess.h"
#include "formats/fold.h"
#include "plan/geometry.h"
#include "rules/match.h"

enum rung {
    RUNG_RESIZE,
    RUNG_VIRTUALISE,
    RUNG_REBUILD,
    RUNG_FOLD,
    RUNG_REFUSE,
};

extern const char *const rung_names[RUNG_REFUSE];

struct refusal {
    struct arena *arena;
    struct shape shape;
    const size_t *global;
    struct limits limits;
    size_t limit; /* the largest group to try */
    struct subject subject;

    const char *source; /* with its headers copied in, as they were at the build */
    const char *options;
    bool source_was_edited; /* by a rule; the fingerprint is from before the edit */
    const char *why_no_source;
    const char *source_advice;
    const char *why_no_rebuild; /* NULL if a rebuilt kernel could be given the arguments */
    struct compiler compiler;
    struct folder folder;
};

struct plan {
    enum rung rung;
    size_t local[DIMENSIONS];
    bool keeps_groups;  /* the global size shrinks with the group; otherwise it stays */
    const char *source; /* with `options`, the program to build; NULL to use the original */
    const char *options;
    const char *reason; /* with `advice`, for RUNG_REFUSE */
    const char *advice;
    const char *code_to_fold; /* with `standard`, if only the lack of the tool stands in the way */
    const char *standard;
};

/* Must be called under arena_try(). */
struct plan ladder_climb(const struct refusal *refusal);
/* A clause that names the limit which was broken. */
const char *ladder_problem(const struct refusal *refusal);
