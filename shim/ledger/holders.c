#include "ledger/holders.h"

#include "ledger/sites.h"

/* In a forked child the parent's sites read as zero, and count nothing. */
static bool is_inherited(const struct holders *holders)
{
    return holders->sites[0]->head.type != TRACE_SITE;
}

static struct trace_site *append(struct holders *holders, struct trace_site *site)
{
    if (holders->references < MOST_HOLDERS)
        holders->sites[holders->references] = site;
    return holders_site(holders, holders->references++);
}

void holders_take_over(struct holders *holders, struct trace_site *site)
{
    struct trace_site *counted_at = append(holders, site);
    if (counted_at != site) {
        site_unref(site);
        site_ref(counted_at);
    }
}

void holders_retain(struct holders *holders, struct trace_site *site)
{
    struct trace_site *counted_at = append(holders, site);
    if (!is_inherited(holders))
        site_ref(counted_at);
}

static uint32_t nearest(const struct holders *holders, trace_ref stack)
{
    uint32_t best = MIN(holders->references, MOST_HOLDERS) - 1;
    for (uint32_t i = best; stack && i-- > 0;) {
        if (stacks_shared_depth(stack, holders->sites[i]->stack) >
            stacks_shared_depth(stack, holders->sites[best]->stack))
            best = i;
    }
    return best;
}

void holders_release(struct holders *holders, trace_ref stack, uint64_t bytes)
{
    bool is_counted = !is_inherited(holders);
    uint32_t chosen = nearest(holders, is_counted ? stack : 0);
    struct trace_site *site = holders->sites[chosen];
    for (uint32_t i = chosen; i + 1 < MOST_HOLDERS; i++)
        holders->sites[i] = holders->sites[i + 1];
    if (--holders->references < MOST_HOLDERS)
        holders->sites[holders->references] = NULL;
    if (!is_counted)
        return;
    site_unref(site);
    if (holders->references == 0)
        site_drop_object(site, bytes);
    else if (chosen == 0 && holders->sites[0] != site)
        site_move_object(site, holders->sites[0], bytes);
}
