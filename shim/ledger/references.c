/*
 * A release most likely answers the retain that is nearest to it in the call tree. One context may
 * be retained from thousands of sites, so they are kept in a search tree, ordered by their frames
 * from the outermost in. The stack that shares most frames with another is then one of its two
 * neighbours in that order.
 *
 * It is a splay tree, so a search takes logarithmic time on average, and one near the last search
 * takes constant time. A signal handler may jump out of a change. So the tree is detached while it
 * changes, and one that is found missing is built again from the ring.
 */
#include "ledger/references.h"

#include "runtime/host.h"
#include "runtime/own_memory.h"
#include "runtime/trace_writer.h"
#include "stack/origin.h"

#include <stdatomic.h>
#include <stdlib.h>

struct later_site {
    struct trace_site *site;
    size_t count;     /* never 0 while it is in the ring */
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

/* A place in the order. Sites with one stack go by their refs, and a release comes before them. */
struct key {
    trace_ref stack;
    trace_ref site;
};

enum side {
    BEFORE,
    AFTER,
    SAME
};

static struct key key_of(const struct trace_site *site)
{
    return (struct key){site->stack, site->head.ref};
}

static enum side side_of(struct key key, const struct later_site *node)
{
    struct key other = key_of(node->site);
    if (key.stack == other.stack)
        return key.site == other.site ? SAME : key.site > other.site ? AFTER : BEFORE;
    size_t depth = stacks_shared_depth(key.stack, other.stack);
    const struct trace_frame *a = frame_at(key.stack, depth);
    const struct trace_frame *b = frame_at(other.stack, depth);
    if (!a && !b) /* each is empty, or unrecorded */
        return key.stack > other.stack ? AFTER : BEFORE;
    return a && (!b || memcmp(a, b, sizeof *a) > 0) ? AFTER : BEFORE;
}

/* Makes the key's node the root, or else one of its neighbours. Returns the key's side of that. */
static enum side splay(struct later_site **root, struct key key)
{
    struct later_site *at = *root;
    if (!at)
        return BEFORE;
    struct later_site *passed[2]; /* the trees of the nodes before and after the key */
    struct later_site **ends[] = {&passed[BEFORE], &passed[AFTER]};
    enum side side = side_of(key, at);
    while (side != SAME && at->children[side]) {
        struct later_site *next = at->children[side];
        enum side next_side = side_of(key, next);
        if (next_side == side) {
            at->children[side] = next->children[!side];
            next->children[!side] = at;
            at = next;
            if (!(next = at->children[side]))
                break;
            next_side = side_of(key, next);
        }
        *ends[!side] = at;
        ends[!side] = &at->children[side];
        at = next;
        side = next_side;
    }
    *ends[BEFORE] = at->children[BEFORE];
    *ends[AFTER] = at->children[AFTER];
    memcpy(at->children, passed, sizeof passed);
    *root = at;
    return side;
}

/* `side` is what splay() has just returned for its key. */
static void tree_insert(struct later_site **root, struct later_site *added, enum side side)
{
    struct later_site *neighbour = *root;
    added->children[!side] = neighbour;
    added->children[side] = neighbour ? neighbour->children[side] : NULL;
    if (neighbour)
        neighbour->children[side] = NULL;
    *root = added;
}

static void tree_remove(struct later_site **root, struct later_site *removed)
{
    struct key key = key_of(removed->site);
    splay(root, key);
    splay(&removed->children[BEFORE], key);
    struct later_site *before = removed->children[BEFORE];
    if (before)
        before->children[AFTER] = removed->children[AFTER];
    *root = before ? before : removed->children[AFTER];
}

/* The ring's links to newer sites are whole, wherever a change was cut. */
RARE static struct later_site *tree_of_ring(struct later_site *first)
{
    struct later_site *root = NULL;
    struct later_site *at = first;
    do {
        at->newer->older = at;
        tree_insert(&root, at, splay(&root, key_of(at->site)));
        at = at->newer;
    } while (at != first);
    return root;
}

/* The caller publishes it again when its change is complete. */
static struct later_site *detach_tree(struct references *references)
{
    struct later_site *root = references->by_stack;
    references->by_stack = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    return !root && references->later ? tree_of_ring(references->later) : root;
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

/* Adds a site with its first reference. NULL when out of memory. */
static struct later_site *join_ring(struct references *references, struct trace_site *site,
                                    struct later_site **spare)
{
    struct later_site *added = site->head.type == TRACE_SITE ? take_spare(spare) : NULL;
    if (!added)
        return NULL;
    struct later_site *first = references->later;
    if (!first) {
        *added = (struct later_site){site, 1, .older = added, .newer = added};
        PUBLISH(references->later, added);
        return added;
    }
    *added = (struct later_site){site, 1, first->older->arrival + 1, first->older, .newer = first};
    PUBLISH(first->older->newer, added);
    first->older = added;
    return added;
}

static void leave_ring(struct references *references, struct later_site *later,
                       struct later_site **spare)
{
    if (references->later == later)
        references->later = later->newer == later ? NULL : later->newer;
    PUBLISH(later->older->newer, later->newer);
    later->newer->older = later->older;
    PUBLISH(later->newer, *spare);
    PUBLISH(*spare, later);
}

struct trace_site *references_add(struct references *references, struct trace_site *site,
                                  struct later_site **spare)
{
    if (site == references->oldest) {
        references->count++;
        return site;
    }
    struct later_site *root = detach_tree(references);
    enum side side = splay(&root, key_of(site));
    struct later_site *later = side == SAME ? root : join_ring(references, site, spare);
    if (side == SAME)
        later->count++;
    else if (later)
        tree_insert(&root, later, side);
    else
        references->count++;
    PUBLISH(references->by_stack, root);
    return later ? site : references->oldest;
}

/* NULL for the oldest site. Of the two oldest and the two neighbours, the older wins a tie. */
static struct later_site *nearest(const struct references *references, struct later_site **root,
                                  trace_ref stack)
{
    if (!*root || !stack)
        return NULL;
    struct key key = {stack, 0};
    enum side side = splay(root, key);
    splay(&(*root)->children[side], key);
    struct later_site *candidates[] = {references->later, *root, (*root)->children[side]};
    struct later_site *best = NULL;
    size_t best_depth = stacks_shared_depth(stack, references->oldest->stack);
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        struct later_site *at = candidates[i];
        if (!at || at == best)
            continue;
        size_t depth = stacks_shared_depth(stack, at->site->stack);
        if (depth > best_depth || (depth == best_depth && best && at->arrival < best->arrival)) {
            best = at;
            best_depth = depth;
        }
    }
    return best;
}

struct trace_site *references_remove(struct references *references, trace_ref stack,
                                     struct later_site **spare)
{
    struct later_site *root = detach_tree(references);
    struct later_site *later = nearest(references, &root, stack);
    struct trace_site *site = later ? later->site : references->oldest;
    struct later_site *leaving = NULL;
    if (later && later->count > 1) {
        later->count--;
    } else if (later) {
        leaving = later;
    } else if (--references->count == 0 && references->later) {
        leaving = references->later;
        references->oldest = leaving->site;
        references->count = leaving->count;
    }
    if (leaving) {
        tree_remove(&root, leaving);
        leave_ring(references, leaving, spare);
    }
    PUBLISH(references->by_stack, root);
    return site;
}

void references_clear(struct references *references, struct later_site **spare)
{
    struct later_site *first = references->later;
    *references = (struct references){0};
    if (!first)
        return;
    struct later_site *last = first;
    while (last->newer != first)
        last = last->newer;
    PUBLISH(last->newer, *spare);
    PUBLISH(*spare, first);
}

static void list_site(struct holders *holders, struct trace_site *site, size_t count)
{
    for (size_t i = holders->references; i < MIN(holders->references + count, MOST_HOLDERS); i++)
        holders->sites[i] = site;
    holders->references += (uint32_t)count;
}

void references_list(const struct references *references, struct holders *holders)
{
    list_site(holders, references->oldest, references->count);
    for (const struct later_site *later = references->later; later;
         later = later->newer == references->later ? NULL : later->newer)
        list_site(holders, later->site, later->count);
}
