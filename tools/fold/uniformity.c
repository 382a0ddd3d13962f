/*
 * It starts by taking every candidate for uniform and every function for convergent. Each pass
 * marks the statements on that basis, and then strikes off what they contradict. Nothing is ever
 * put back, so this ends, and the marks of the last pass contradict nothing. uniformity.h defines
 * the terms.
 *
 * Invariants:
 * 1. A construct or a built-in function that is not listed here is not uniform. So neither are
 *    atomics, reads of memory, an item's ids, or the results and parameters of other functions.
 * 2. Each use of a uniform variable is a plain read or a marked update. Any other strikes it off:
 *    its address, an update inside an expression, or one that some items may skip or repeat.
 * 3. Only the statements that control.c takes apart are marked, so no mark is inside a region.
 * 4. Nothing is convergent after a statement that an item may jump out of, even if all items jump
 *    together, nor in a loop that has such a jump. analyse.c has declined goto.
 * 5. An update is made ahead of the open region only if that region has not named the variable.
 *    Otherwise region_add_update() ends the region first, so each turn reads what its item did.
 * 6. Convergent code runs for every logical item, but not for every turn: a spare one is skipped.
 *    A physical item that has only spare turns still makes the updates and reaches the barriers.
 */
#include "fold/uniformity.h"

#include "fold/types.h"

/* Built-in functions with no effect, whose result depends only on their arguments and the group. */
#define UNIFORM_FUNCTIONS                                                               \
    " get_work_dim get_group_id get_num_groups get_local_size get_enqueued_local_size " \
    "get_global_size get_global_offset min max clamp abs mul24 mad24 "

static bool has_uniform_value(const struct program *program, const struct node *node)
{
    const struct node *variable = node->target;
    if (type_is_floating(node->type))
        return false;
    switch (node->construct) {
    case NAME: /* with no target it is an enumerator, or a constant at file scope */
        return !variable || variable->is_constant || variable->is_uniform ||
               (variable->construct == PARAMETER && !variable->is_written &&
                !variable->function->has_callers);
    case SIZEOF:
        return !node->has_barrier;
    case CALL:
        if (node->target || !word_is_among(name_of(program, node), UNIFORM_FUNCTIONS))
            return false;
        break;
    case MEMBER: /* a struct is in memory, where llvmpipe's unused lanes read 0 */
        if (type_kind(child(node, 0)->type) != CXType_ExtVector)
            return false;
        break;
    case CONSTANT:
    case PARENTHESES:
    case IMPLICIT:
    case CAST:
    case ARITHMETIC:
    case LOGICAL:
    case CONDITIONAL:
        break;
    default:
        return false;
    }
    FOR_EACH_NODE (part, node->children) {
        if (!has_uniform_value(program, part))
            return false;
    }
    return true;
}

static bool is_candidate(const struct node *node)
{
    bool is_own = node->construct == VARIABLE ||
                  (node->construct == PARAMETER && !node->function->has_callers);
    return is_own && type_space(node->type) == SPACE_PRIVATE && !node->is_constant &&
           !node->is_exposed && !type_is_volatile(node->type) &&
           (type_is_integer(node->type) || type_kind(node->type) == CXType_Pointer);
}

static bool is_variable(const struct node *node)
{
    return node->construct == VARIABLE || node->construct == PARAMETER;
}

static void assume_the_best(struct node *node)
{
    node->is_uniform = is_candidate(node);
    FOR_EACH_NODE (part, node->children)
        assume_the_best(part);
}

static void clear_marks(struct node *node)
{
    FOR_EACH_NODE (part, node->children) {
        part->is_convergent = false;
        part->is_uniform &= is_variable(part);
        clear_marks(part);
    }
}

/* An expression whose value is not used. A list of them is marked if any in it is. */
static void mark_updates(const struct program *program, struct node *node)
{
    if (node->construct == EXPRESSION || node->construct == PARENTHESES ||
        node->construct == COMMA) {
        FOR_EACH_NODE (part, node->children) {
            mark_updates(program, part);
            node->is_uniform |= part->is_uniform;
        }
    } else if (is_update(node)) {
        const struct node *name = child(node, 0);
        node->is_uniform = name->construct == NAME && name->target && name->target->is_uniform &&
                           (!child(node, 1) || has_uniform_value(program, child(node, 1)));
    }
}

static void mark_statement(const struct program *program, struct node *statement);

static void mark_scope(const struct program *program, struct node *scope)
{
    if (scope->construct != BLOCK) {
        mark_statement(program, scope);
        return;
    }
    scope->is_convergent = true;
    FOR_EACH_NODE (statement, scope->children) {
        mark_statement(program, statement);
        if (may_jump_out(statement))
            return;
    }
}

static void mark_branch(const struct program *program, struct node *branch)
{
    branch->is_uniform = has_uniform_value(program, child(branch, 0));
    for (size_t side = 1; branch->is_uniform && child(branch, side); side++)
        mark_scope(program, child(branch, side));
}

static void mark_loop(const struct program *program, struct node *loop)
{
    struct loop parts = loop_parts(program, loop);
    if (parts.start)
        mark_statement(program, parts.start);
    loop->is_uniform =
        parts.test && has_uniform_value(program, parts.test) && !may_jump_out(parts.body);
    if (loop->is_uniform)
        mark_scope(program, parts.body);
    if (loop->is_uniform && parts.step)
        mark_statement(program, parts.step);
}

/* Like control.c, it goes into a statement only if that has a barrier. */
static void mark_statement(const struct program *program, struct node *statement)
{
    statement->is_convergent = true;
    if (statement->construct == EXPRESSION || is_expression(statement))
        mark_updates(program, statement);
    else if (statement->has_barrier && statement->construct == BLOCK)
        mark_scope(program, statement);
    else if (statement->has_barrier && statement->construct == IF)
        mark_branch(program, statement);
    else if (statement->has_barrier && is_loop(statement))
        mark_loop(program, statement);
    else if (statement->has_barrier && statement->construct == ATTRIBUTED)
        mark_statement(program, last_child(statement));
}

/* A call with a barrier in an operand that may be skipped is declined, so its statement decides. */
static bool is_convergent_call(const struct node *node)
{
    while (!node->is_convergent && (is_expression(node) || node->construct == VARIABLE))
        node = node->parent;
    return node->is_convergent && !is_loop(node);
}

static bool is_read(const struct node *name)
{
    while (name->parent->construct == PARENTHESES)
        name = name->parent;
    return name->parent->construct == IMPLICIT;
}

/* The mark that this node proves wrong, or NULL. */
static bool *contradicted_by(const struct program *program, struct node *node)
{
    if (node->construct == CALL && node->target && !is_convergent_call(node))
        return &node->target->is_convergent;
    if (node->construct == NAME && node->target && !is_read(node) &&
        !(node->parent->is_uniform && is_update(node->parent)))
        return &node->target->is_uniform;
    if (node->construct == VARIABLE &&
        (!node->parent->is_convergent ||
         (initialiser_of(node) && !has_uniform_value(program, initialiser_of(node)))))
        return &node->is_uniform;
    return NULL;
}

/* Returns whether it struck anything off. */
static bool strike_off(const struct program *program, struct node *node)
{
    bool *mark = contradicted_by(program, node);
    bool has_struck = mark && *mark;
    if (mark)
        *mark = false;
    FOR_EACH_NODE (part, node->children)
        has_struck |= strike_off(program, part);
    return has_struck;
}

static bool refine(const struct program *program, struct node *function)
{
    clear_marks(function);
    if (function->is_convergent)
        mark_scope(program, body_of(function));
    return strike_off(program, function);
}

void uniformity_find(const struct program *program)
{
    FOR_EACH_NODE (function, program->functions) {
        function->is_convergent = function->is_folded;
        if (function->is_folded)
            assume_the_best(function);
    }
    for (bool has_struck = true; has_struck;) {
        has_struck = false;
        FOR_EACH_NODE (function, program->functions)
            has_struck |= function->is_folded && refine(program, function);
    }
}
