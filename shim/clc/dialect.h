/* Adapts a build that a small compiler has rejected, without changing what any kernel computes. */
#pragma once

#include "clc/build_failure.h"
#include "clc/preprocess.h"

/* A kernel that is left out, because it needs something that the device lacks. */
struct omission {
    const char *kernel;
    const char *reason; /* a clause such as "it uses double at line 3, and the device lacks ..." */
};

struct omissions {
    struct omission *items;
    size_t count;
};

struct adaptation {
    /* What the caller gives. The rest starts out zeroed. */
    struct arena *arena;
    const char *text;         /* the source with its headers copied in; NULL for a binary */
    const char *options;      /* each step leaves here the options to try next */
    struct compiler compiler; /* it must build with `options` as they are at the time */

    const char *source;     /* to build in place of the program's; NULL while that one will do */
    const char *standard;   /* the -cl-std option, if it has been dropped */
    struct strings changes; /* clauses such as "dropped -g" */
    struct omissions omissions;
};

/*
 * Makes one more change, in answer to a failure of the build as it stands. Fails the arena if the
 * change would not be exact. Returns false if it has none to offer.
 */
bool adaptation_advance(struct adaptation *adaptation, const struct failed_build *failure);
/* Fails the arena unless the build as it stands means what the program's did. */
void adaptation_confirm(struct adaptation *adaptation);

/* Whether a failure looks like one that is worth adapting to, and not like a plain mistake. */
bool adaptation_may_help(const struct failed_build *failure);
