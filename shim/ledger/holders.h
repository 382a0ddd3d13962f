/*
 * The references to an object that the ledger has no record of, as a small value. Objects that are
 * held in the same way have equal values, so any number of them can share one.
 */
#pragma once

#include "base/base.h"
#include "formats/trace.h"

enum {
    MOST_HOLDERS = 6
};

struct holders {
    /* One for each reference, oldest first, then NULL. Any more references count at the last. */
    struct trace_site *sites[MOST_HOLDERS];
    trace_ref made_at;
    uint32_t references;
};

static inline struct trace_site *holders_site(const struct holders *holders, uint32_t reference)
{
    return holders->sites[MIN(reference, MOST_HOLDERS - 1)];
}

/* Adds a reference that already counts at `site`. */
void holders_take_over(struct holders *holders, struct trace_site *site);
/* These two change the sites' totals, as the ledger's own retain and release do. */
void holders_retain(struct holders *holders, struct trace_site *site);
/* Gives up the reference whose stack is most like this, or with 0 the newest. */
void holders_release(struct holders *holders, trace_ref stack, uint64_t bytes);
