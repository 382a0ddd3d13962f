/*
 * A release most likely answers the retain that is nearest to it in the call tree. One context may
 * be retained from thousands of sites, so they are kept in a search tree, ordered by their frames
 * from the outermost in. The stack that shares most frames with another is then one of its two
 * neighbours in that order, and a search for the other passes both.
 *
 * The tree is a treap: a hash of each site is its priority, which keeps the depth logarithmic.
 */
#include "ledger/references.h"

#include "base/hash.h"
#include "runtime/own_memory.h"
#include "runtime/trace_writer.h"
#include "stack/origin.h"

#include <stdlib.h>

struct later_site {
    struct trace_site *site;
    size_t count;
    uint64_t arrival; /* larger for a newer one */
    struct later_site *older;
    struct later_site *newer; /* or the next spare one */
    struct later_site *children[2];
};

/* The frame that many calls in from the outermost, or NULL. */
static const struct trace_frame *frame_at(trace_ref ref, size_t depth)
{
    const struct trace_stack *stack = trace_at(ref);
    size_t count = stack ? (stack->head.size - sizeof *stack) / sizeof *stack->frames : 0;
    return depth < count ? &stack->frames[count - 1 - depth] : NULL;
}

static bool stack_is_after(trace_ref first, trace_ref second, size_t shared_depth)
{
    const struct trace_frame *a = frame_at(first, shared_depth);
    const struct trace_frame *b = frame_at(second, shared_depth);
    return a && (!b || memcmp(a, b, sizeof *a) > 0);
}

static bool is_after(const struct trace_site *a, const struct trace_site *b)
{
    if (a->stack == b->stack)
        return a->head.ref > b->head.ref;
    return stack_is_after(a->stack, b->stack, stacks_shared_depth(a->stack, b->stack));
}

static bool outranks(const struct later_site *a, const struct later_site *b)
{
    return hash_pointer(a->site) > hash_pointer(b->site);
}

/* The link to this site's record, or the empty link where a search for it ends. */
static struct later_site **tree_find(struct later_site **link, const struct trace_site *site)
{
    while (*link && (*link)->site != site)
        link = &(*link)->children[is_after(site, (*link)->site)];
    return link;
}

/* It takes the place of the first that it outranks, whose subtree is split between its sides. */
static void tree_insert(struct later_site **link, struct later_site *added)
{
    while (*link && outranks(*link, added))
        link = &(*link)->children[is_after(added->site, (*link)->site)];
    struct later_site *rest = *link;
    struct later_site **sides[] = {&added->children[0], &added->children[1]};
    *link = added;
    while (rest) {
        bool side = is_after(rest->site, added->site);
        *sides[side] = rest;
        sides[side] = &rest->children[!side];
        rest = *sides[side];
        *sides[side] = NULL;
    }
}

/* Its two subtrees are joined in its place. */
static void tree_remove(struct later_site **root, const struct later_site *removed)
{
    struct later_site **link = tree_find(root, removed->site);
    struct later_site *rest[] = {removed->children[0], removed->children[1]};
    while (rest[0] && rest[1]) {
        bool side = outranks(rest[1], rest[0]);
        *link = rest[side];
        link = &rest[side]->children[!side];
        rest[side] = *link;
    }
    *link = rest[0] ? rest[0] : rest[1];
}

static struct later_site *take_spare(struct later_site **spare)
{
    struct later_site *later = *spare;
    if (later)
        *spare = later->newer;
    else if ((later = malloc(sizeof *later)))
        own_memory_add(sizeof *later);
    return later;
}

static struct later_site *add_later(struct references *references, struct trace_site *site,
                                    struct later_site **spare)
{
    struct later_site *added = site->head.type == TRACE_SITE ? take_spare(spare) : NULL;
    if (!added)
        return NULL;
    *added = (struct later_site){site, .older = added, .newer = added};
    if (!references->later)
        references->later = added;
    added->newer = references->later;
    added->older = references->later->older;
    added->arrival = added->older->arrival + 1;
    added->older->newer = added->newer->older = added;
    tree_insert(&references->by_stack, added);
    return added;
}

static void leave_ring(struct references *references, struct later_site *later,
                       struct later_site **spare)
{
    if (references->later == later)
        references->later = later->newer == later ? NULL : later->newer;
    later->older->newer = later->newer;
    later->newer->older = later->older;
    later->newer = *spare;
    *spare = later;
}

static void remove_later(struct references *references, struct later_site *later,
                         struct later_site **spare)
{
    tree_remove(&references->by_stack, later);
    leave_ring(references, later, spare);
}

struct trace_site *references_add(struct references *references, struct trace_site *site,
                                  struct later_site **spare)
{
    struct later_site *later = NULL;
    if (site != references->oldest) {
        later = *tree_find(&references->by_stack, site);
        later = later ? later : add_later(references, site, spare);
    }
    ++*(later ? &later->count : &references->count);
    return later ? later->site : references->oldest;
}

/* NULL for the oldest site. Of two that the search passes and that are as near, the older wins. */
static struct later_site *nearest(const struct references *references, trace_ref stack)
{
    struct later_site *best = NULL;
    struct later_site *at = references->by_stack;
    size_t best_depth = at ? stacks_shared_depth(stack, references->oldest->stack) : 0;
    while (at) {
        size_t depth = stacks_shared_depth(stack, at->site->stack);
        if (depth > best_depth || (depth == best_depth && best && at->arrival < best->arrival)) {
            best = at;
            best_depth = depth;
        }
        at = at->children[stack_is_after(stack, at->site->stack, depth)];
    }
    return best;
}

struct trace_site *references_remove(struct references *references, trace_ref stack,
                                     struct later_site **spare)
{
    struct later_site *later = nearest(references, stack);
    struct trace_site *site = later ? later->site : references->oldest;
    if (later) {
        if (--later->count == 0)
            remove_later(references, later, spare);
    } else if (--references->count == 0 && references->later) {
        references->oldest = references->later->site;
        references->count = references->later->count;
        remove_later(references, references->later, spare);
    }
    return site;
}

void references_clear(struct references *references, struct later_site **spare)
{
    while (references->later)
        leave_ring(references, references->later, spare);
    *references = (struct references){0};
}
