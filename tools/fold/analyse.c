#include "fold/analyse.h"

#include "fold/types.h"

enum builtin builtin_called(const struct program *program, const struct node *node)
{
    return node->construct == CALL && !node->target ? builtin_of(name_of(program, node))
                                                    : BUILTIN_NONE;
}

bool is_barrier(const struct program *program, const struct node *node)
{
    enum builtin builtin = builtin_called(program, node);
    return builtin == BUILTIN_BARRIER || builtin == BUILTIN_COPY_WAIT;
}

bool takes_item(const struct program *program, const struct node *node)
{
    enum builtin builtin = builtin_called(program, node);
    return builtin == BUILTIN_GLOBAL_ID || builtin == BUILTIN_LOCAL_ID || builtin == BUILTIN_COPY ||
           (node->construct == CALL && node->target && node->target->needs_item);
}

static bool is_kernel(const struct program *program, const struct node *function)
{
    for (size_t at = function->span.first; at < function->name; at++) {
        if (word_is_among(token_at(program, at), " kernel __kernel "))
            return true;
    }
    return false;
}

/* A name with no target is an enumerator, or is at file scope, where only constants are. */
static bool has_one_value(const struct node *node, bool may_read_arguments)
{
    const struct node *variable = node->target;
    switch (node->construct) {
    case NAME:
        return !variable || variable->is_constant || type_is_handle(variable->type) ||
               (may_read_arguments && variable->construct == PARAMETER && !variable->is_written &&
                !variable->function->has_callers);
    case CONSTANT:
    case SIZEOF:
        return true;
    case PARENTHESES:
    case IMPLICIT:
    case CAST:
    case ARITHMETIC:
    case LOGICAL:
    case CONDITIONAL:
    case COMPOUND_LITERAL:
    case LIST:
    case DESIGNATION:
        FOR_EACH_NODE (part, node->children) {
            if (!has_one_value(part, may_read_arguments))
                return false;
        }
        return node->construct != COMPOUND_LITERAL || !type_is_array(node->type);
    default:
        return false;
    }
}

bool is_invariant(const struct node *expression)
{
    return has_one_value(expression, true);
}

/* libclang shows a parameter that is written as an array with that type, but it is a pointer. */
bool is_decaying_array(const struct node *node)
{
    const struct node *inner = node;
    while (inner->construct == PARENTHESES)
        inner = child(inner, 0);
    return node->parent->construct == IMPLICIT && type_is_array(node->type) &&
           !(inner->construct == NAME && inner->target && inner->target->construct == PARAMETER);
}

/* The largest expression that stands for this object or a part of it, such as s.a[i].x for s. */
static const struct node *whole_access(const struct node *node)
{
    for (;;) {
        const struct node *parent = node->parent;
        bool is_base = child(parent, 0) == node;
        if (parent->construct == PARENTHESES ||
            (is_base && (parent->construct == MEMBER || parent->construct == SUBSCRIPT)))
            node = parent;
        else if (is_decaying_array(node) && parent->parent->construct == SUBSCRIPT)
            node = parent->parent;
        else
            return node;
    }
}

static bool gives_address(const struct node *access)
{
    return access->parent->construct == ADDRESS || is_decaying_array(access);
}

static void analyse_use(const struct node *name)
{
    const struct node *access = whole_access(name);
    name->target->is_exposed |= gives_address(access);
    name->target->is_written |= gives_address(access) || access->parent->construct != IMPLICIT;
}

static void analyse_function(const struct program *program, struct node *function);

static void analyse_call(const struct program *program, struct node *call)
{
    enum builtin builtin = builtin_called(program, call);
    struct node *callee = call->target;
    if (callee && is_kernel(program, callee))
        decline(program, call->name, "it calls the kernel %s", name_of(program, call));
    if (callee && callee->is_reached && !callee->is_analysed)
        decline(program, call->name, "%s calls itself", name_of(program, call));
    if (callee) {
        callee->has_callers = true;
        analyse_function(program, callee);
    } else if (builtin != BUILTIN_FUNCTION && builtin != BUILTIN_GLOBAL_ID &&
               builtin != BUILTIN_LOCAL_ID && builtin != BUILTIN_GROUP_ID &&
               builtin != BUILTIN_FENCE && builtin != BUILTIN_COPY && !is_barrier(program, call)) {
        decline(program, call->name, "it uses %s", name_of(program, call));
    }
    call->has_barrier |= callee ? callee->has_barrier : is_barrier(program, call);
    call->assigns_float |= callee && callee->assigns_float;
    call->needs_item |= takes_item(program, call);
}

static bool touches_volatile(const struct program *program, const struct node *node)
{
    return is_expression(node) && is_lvalue(program, node) && whole_access(node) == node &&
           !gives_address(node) && type_is_volatile(node->type) && !type_is_array(node->type) &&
           type_space(node->type) != SPACE_PRIVATE;
}

static void count_volatile_steps(const struct program *program, struct node *node)
{
    FOR_EACH_NODE (part, node->children) {
        bool is_one_step = is_expression(node) && node->construct != COMMA;
        node->volatile_steps = is_one_step ? MAX(node->volatile_steps, part->volatile_steps)
                                           : node->volatile_steps + part->volatile_steps;
    }
    if (node->volatile_steps == 0)
        node->volatile_steps = touches_volatile(program, node);
    if (node->construct == CALL && node->target && !node->target->has_barrier)
        node->volatile_steps += node->target->volatile_steps;
    node->volatile_steps = MIN(node->volatile_steps * (is_loop(node) ? 2 : 1), 2);
}

static void analyse(const struct program *program, struct node *node)
{
    FOR_EACH_NODE (part, node->children) {
        analyse(program, part);
        node->has_barrier |= part->has_barrier;
        node->needs_item |= part->needs_item;
        node->has_return |= part->has_return;
        node->assigns_float |= part->assigns_float;
    }
    node->has_return |= node->construct == RETURN;
    node->assigns_float |= (node->construct == ASSIGNMENT || node->construct == INCREMENT) &&
                           !type_is_integer(node->type);
    if (node->construct == CALL)
        analyse_call(program, node);
    if (node->construct == NAME && node->target)
        analyse_use(node);
    if (node->construct == NAME && !node->target && type_space(node->type) == SPACE_GLOBAL &&
        !type_is_const(node->type))
        decline(program, node->name, "%s is a variable at program scope", name_of(program, node));
    if (node->construct == VARIABLE && initialiser_of(node))
        node->is_constant =
            (type_is_const(node->type) || type_space(node->type) == SPACE_CONSTANT) &&
            !type_is_volatile(node->type) && has_one_value(initialiser_of(node), false);
    count_volatile_steps(program, node);
}

/* Folding cuts scopes into regions, and moves code between them. */
static void check_foldable(const struct program *program, const struct node *node)
{
    size_t at = node->span.first;
    if (node->construct == GOTO)
        decline(program, at, "it uses goto");
    if (node->construct == SWITCH && node->has_barrier)
        decline(program, at, "it has a barrier inside a switch");
    if (node->construct == COMPOUND_LITERAL && gives_address(whole_access(node)))
        decline(program, at, "it points at a compound literal");
    bool declares_name = node->cursor.kind == CXCursor_EnumDecl || node->name != at;
    if (node->construct == TAG && node->parent->construct != DECLARATION &&
        node->parent->construct != TAG && (declares_name || !is_expression(node->parent)))
        decline(program, at, "it defines a type outside a declaration");
    FOR_EACH_NODE (part, node->children)
        check_foldable(program, part);
}

static void check_is_not_overloaded(const struct program *program, const struct node *function)
{
    FOR_EACH_NODE (other, program->functions) {
        if (other->target != function &&
            strcmp(name_of(program, other), name_of(program, function)) == 0)
            decline(program, other->name, "%s is overloaded", name_of(program, function));
    }
}

static void analyse_function(const struct program *program, struct node *function)
{
    if (function->is_reached)
        return;
    function->is_reached = true;
    check_is_not_overloaded(program, function);
    analyse(program, function);
    function->is_analysed = true;
    function->is_folded = function->has_barrier || !function->has_callers;
    if (function->is_folded)
        check_foldable(program, function);
}

void analyse_kernel(const struct program *program, struct node *kernel)
{
    if (!is_kernel(program, kernel))
        decline(program, kernel->name, "%s is not a kernel", name_of(program, kernel));
    analyse_function(program, kernel);
}
