#include "fold/syntax.h"

#include <stdio.h>

struct loop loop_parts(const struct program *program, const struct node *loop)
{
    if (loop->construct == DO)
        return (struct loop){.test = child(loop, 1), .body = child(loop, 0)};
    if (loop->construct == WHILE)
        return (struct loop){.test = child(loop, 0), .body = child(loop, 1)};
    /* libclang leaves out the missing parts of a "for", so the tokens say which is which. */
    struct loop parts = {.body = last_child(loop)};
    FOR_EACH_NODE (part, loop->children) {
        if (part->span.first == loop->span.first + 2)
            parts.start = part;
        else if (part != parts.body && tokens_have(program->tokens, part->span.end, ";"))
            parts.test = part;
        else if (part != parts.body)
            parts.step = part;
    }
    return parts;
}

const struct node *jump_target(const struct node *jump)
{
    const struct node *target = jump->parent;
    while (target->parent && !(jump->construct != RETURN && is_loop(target)) &&
           !(jump->construct == BREAK && target->construct == SWITCH))
        target = target->parent;
    return target;
}

static bool may_leave(const struct node *node, struct span out_of)
{
    if (node->construct == BREAK || node->construct == CONTINUE || node->construct == RETURN)
        return !span_holds(out_of, jump_target(node)->span.first);
    FOR_EACH_NODE (part, node->children) {
        if (!is_expression(part) && may_leave(part, out_of))
            return true;
    }
    return false;
}

bool may_jump_out(const struct node *statement)
{
    return may_leave(statement, statement->span);
}

struct node *body_of(const struct node *function)
{
    struct node *last = last_child(function);
    return last && last->construct == BLOCK ? last : NULL;
}

struct node *initialiser_of(const struct node *variable)
{
    bool has_one = !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable->cursor));
    return has_one ? last_child(variable) : NULL;
}

bool has_arrow(const struct program *program, const struct node *member)
{
    return tokens_have(program->tokens, child(member, 0)->span.end, "->");
}

bool is_lvalue(const struct program *program, const struct node *node)
{
    switch (node->construct) {
    case NAME:
        return clang_getCursorReferenced(node->cursor).kind != CXCursor_EnumConstantDecl;
    case MEMBER:
        return has_arrow(program, node) || is_lvalue(program, child(node, 0));
    case PARENTHESES:
        return is_lvalue(program, child(node, 0));
    default:
        return node->construct == INDIRECTION || node->construct == SUBSCRIPT ||
               node->construct == COMPOUND_LITERAL;
    }
}

void decline(const struct program *program, size_t position, const char *format, ...)
{
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (position >= program->tokens.count || program->tokens.items[position].presumed_line == 0)
        arena_fail(program->arena, "%s", reason);
    arena_fail(program->arena, "%s, on line %u", reason,
               program->tokens.items[position].presumed_line);
}
