#include "fold/divergence.h"

#include "fold/analyse.h"

static bool may_end_loop(const struct node *node, const struct node *loop)
{
    FOR_EACH_NODE (part, node->children) {
        if (!is_expression(part) && may_end_loop(part, loop))
            return true;
    }
    return node->construct == RETURN || (node->construct == BREAK && jump_target(node) == loop);
}

/* Whether an item that starts on a node reaches a barrier before it leaves. In doubt, false. */
static bool always_waits(const struct program *program, const struct node *node)
{
    if (!node || !node->has_barrier)
        return false;
    if (is_barrier(program, node) ||
        (node->construct == CALL && node->target && always_waits(program, body_of(node->target))))
        return true;
    if (node->construct == IF)
        return always_waits(program, child(node, 0)) ||
               (always_waits(program, child(node, 1)) && always_waits(program, child(node, 2)));
    if (is_loop(node))
        return always_waits(program, child(node, 0)) && node->construct != FOR;
    /* A barrier in a part of an expression that may be skipped is declined. */
    FOR_EACH_NODE (part, node->children) {
        if (always_waits(program, part))
            return true;
        if (may_jump_out(part))
            return false;
    }
    return false;
}

/* control.c starts a round with the test if that has a barrier, and otherwise after it. */
static bool every_round_waits(const struct program *program, const struct node *loop)
{
    struct loop parts = loop_parts(program, loop);
    if (loop->construct != DO && parts.test && parts.test->has_barrier)
        return always_waits(program, parts.test);
    const struct node *last = loop->construct == DO ? parts.test : parts.step;
    return always_waits(program, parts.body) ||
           (always_waits(program, last) && !may_end_loop(parts.body, loop));
}

static bool is_branch(const struct node *node)
{
    return node->parent->construct == IF && node != child(node->parent, 0);
}

/* Whether some physical items may arrive at a node while others do not. */
static bool may_diverge_at(const struct program *program, const struct node *node)
{
    for (; node->parent; node = node->parent) {
        if (node->is_convergent)
            return false;
        if (is_loop(node->parent) && node != loop_parts(program, node->parent).start)
            return !every_round_waits(program, node->parent);
        if (is_branch(node) && always_waits(program, node))
            return false; /* it has a test of its own if it needs one */
    }
    return node->may_diverge;
}

bool divergence_needs_test(const struct program *program, const struct node *node)
{
    bool waits = node->construct == CALL && node->target
                     ? always_waits(program, body_of(node->target))
                     : always_waits(program, node);
    return waits && may_diverge_at(program, is_branch(node) ? node->parent : node);
}

/* Returns whether it found a function that was not marked before. */
static bool mark_callees(const struct program *program, const struct node *node)
{
    struct node *callee = node->construct == CALL ? node->target : NULL;
    bool has_marked = callee && callee->has_barrier && !callee->may_diverge &&
                      !always_waits(program, body_of(callee)) && may_diverge_at(program, node);
    if (has_marked)
        callee->may_diverge = true;
    FOR_EACH_NODE (part, node->children)
        has_marked |= part->has_barrier && mark_callees(program, part);
    return has_marked;
}

void divergence_find(const struct program *program)
{
    for (bool has_marked = true; has_marked;) {
        has_marked = false;
        FOR_EACH_NODE (function, program->functions)
            has_marked |= function->has_barrier && mark_callees(program, function);
    }
}
