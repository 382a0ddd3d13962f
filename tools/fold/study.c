#include "fold/study.h"

#include "clc/builtins.h"
#include "clc/tokens.h"

static bool calls_built_in(const struct node *node, const char *names)
{
    return node->kind == CXCursor_CallExpr && !node->target && word_is_among(node->name, names);
}

bool is_barrier(const struct node *node)
{
    return calls_built_in(node, " barrier work_group_barrier ");
}

bool is_id_call(const struct node *node)
{
    return calls_built_in(
        node, " get_local_id get_local_size get_global_id get_global_size get_local_linear_id "
              "get_global_linear_id get_enqueued_local_size ");
}

static bool is_unchanged_by_folding(const struct node *call)
{
    return calls_built_in(
               call, " get_group_id get_num_groups mem_fence read_mem_fence write_mem_fence ") ||
           (builtin_is_harmless_function(call->name) && !strstr(call->name, "sub_group"));
}

static void study_call(struct program *program, struct node *call)
{
    call->target = program_definition(program, call->name);
    if (call->target) {
        study_function(program, call->target);
        call->has_barrier |= call->target->has_barrier;
        call->needs_item |= call->target->needs_item;
    } else if (is_barrier(call)) {
        call->has_barrier = true;
    } else if (is_id_call(call)) {
        call->needs_item = true;
    } else if (!is_unchanged_by_folding(call)) {
        decline(call, "it uses %s", *call->name ? call->name : "a block");
    }
}

static bool is_under_address_of(const struct program *program, const struct node *node)
{
    for (node = node->parent; clang_isExpression(node->kind); node = node->parent) {
        if (node->kind == CXCursor_UnaryOperator && program->source[node->start] == '&')
            return true;
    }
    return false;
}

static void study_reference(const struct program *program, const struct node *reference)
{
    struct node *variable = reference->target;
    const struct node *parent = reference->parent;
    /* libclang shows the reading of a value as a nameless expression with the same extent. */
    bool is_read = parent->kind == CXCursor_UnexposedExpr && parent->start == reference->start &&
                   parent->end == reference->end;
    enum CXTypeKind type = clang_getCanonicalType(clang_getCursorType(variable->cursor)).kind;
    variable->is_written |= !is_read;
    variable->is_exposed |= type == CXType_ConstantArray || type == CXType_Record ||
                            (!is_read && is_under_address_of(program, reference));
    variable->last_use = MAX(variable->last_use, reference->end);
}

static bool touches_volatile(const struct program *program, const struct node *node)
{
    bool is_access = node->kind == CXCursor_ArraySubscriptExpr ||
                     node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_UnaryOperator ||
                     node->kind == CXCursor_DeclRefExpr;
    if (!is_access || is_under_address_of(program, node))
        return false;
    CXType type = clang_getCanonicalType(clang_getCursorType(node->cursor));
    return clang_isVolatileQualifiedType(type) && type.kind != CXType_ConstantArray &&
           !strstr(keep_string(program, clang_getTypeSpelling(type)), "__private");
}

static void count_volatile_steps(const struct program *program, struct node *node)
{
    FOR_EACH (struct node, part, node->children) {
        bool is_one_step = clang_isExpression(node->kind);
        node->volatile_steps = is_one_step ? MAX(node->volatile_steps, part->volatile_steps)
                                           : node->volatile_steps + part->volatile_steps;
    }
    if (node->volatile_steps == 0)
        node->volatile_steps = touches_volatile(program, node);
    if (node->kind == CXCursor_CallExpr && node->target && !node->target->has_barrier)
        node->volatile_steps += node->target->volatile_steps;
    if (is_loop(node))
        node->volatile_steps *= 2;
}

static void check_construct(const struct program *program, const struct node *node)
{
    if (node->kind == CXCursor_AsmStmt || node->kind == CXCursor_BlockExpr ||
        node->kind == CXCursor_StmtExpr)
        decline(node, "it uses assembly, a block or a statement expression");
    if (node->kind == CXCursor_SwitchStmt && node->has_barrier)
        decline(node, "it has a barrier inside a switch");
    if (node->kind == CXCursor_CompoundLiteralExpr &&
        (clang_getCanonicalType(clang_getCursorType(node->cursor)).kind == CXType_ConstantArray ||
         is_under_address_of(program, node)))
        decline(node, "it points at a compound literal");
    if (g_str_has_prefix(node->name, "gpushim_"))
        decline(node, "it has its own meaning for %s", node->name);
}

static void study(struct program *program, struct node *node)
{
    FOR_EACH (struct node, part, node->children) {
        study(program, part);
        node->has_barrier |= part->has_barrier;
        node->needs_item |= part->needs_item;
        node->has_return |= part->has_return;
    }
    node->has_return |= node->kind == CXCursor_ReturnStmt;
    if (node->kind == CXCursor_CallExpr)
        study_call(program, node);
    if (node->kind == CXCursor_DeclRefExpr && node->target)
        study_reference(program, node);
    count_volatile_steps(program, node);
    check_construct(program, node);
}

void study_function(struct program *program, struct node *function)
{
    if (function->is_reached)
        return;
    function->is_reached = true;
    study(program, function);
}
