/*
 * libclang hides some constructs as "unexposed", does not name operators, shows some children
 * twice, and ends some extents early. So the tokens decide what a cursor is and where it ends.
 *
 * Afterwards a node's children are in order, inside its span and apart, and every word is either
 * one of the language's or is bound: clang has said what it declares or refers to.
 */
#include "fold/build.h"

#include "clc/builtins.h"
#include "clc/declarations.h"
#include "fold/declarators.h"
#include "fold/types.h"
#include "fold/words.h"

#include <stdlib.h>

struct builder {
    struct program *program;
    const struct parser *parser;
    struct node *function;
    struct nodes locals;    /* the function's variables and parameters */
    struct node **declared; /* for each token: what it is the name of */
    bool *is_bound;
    struct nodes calls;
};

static const struct {
    enum CXCursorKind kind;
    enum construct construct;
    const char *operators; /* NULL for any */
} constructs[] = {
    {CXCursor_ParmDecl, PARAMETER, NULL},
    {CXCursor_VarDecl, VARIABLE, NULL},
    {CXCursor_TypedefDecl, TYPEDEF, NULL},
    {CXCursor_StructDecl, TAG, NULL},
    {CXCursor_UnionDecl, TAG, NULL},
    {CXCursor_EnumDecl, TAG, NULL},
    {CXCursor_FieldDecl, PART, NULL},
    {CXCursor_EnumConstantDecl, PART, NULL},
    {CXCursor_CompoundStmt, BLOCK, NULL},
    {CXCursor_DeclStmt, DECLARATION, NULL},
    {CXCursor_NullStmt, EMPTY, NULL},
    {CXCursor_IfStmt, IF, NULL},
    {CXCursor_SwitchStmt, SWITCH, NULL},
    {CXCursor_CaseStmt, CASE, NULL},
    {CXCursor_DefaultStmt, CASE, NULL},
    {CXCursor_ForStmt, FOR, NULL},
    {CXCursor_WhileStmt, WHILE, NULL},
    {CXCursor_DoStmt, DO, NULL},
    {CXCursor_BreakStmt, BREAK, NULL},
    {CXCursor_ContinueStmt, CONTINUE, NULL},
    {CXCursor_ReturnStmt, RETURN, NULL},
    {CXCursor_GotoStmt, GOTO, NULL},
    {CXCursor_LabelStmt, GOTO, NULL},
    {CXCursor_UnexposedStmt, ATTRIBUTED, " __attribute__ "},
    {CXCursor_IntegerLiteral, CONSTANT, NULL},
    {CXCursor_FloatingLiteral, CONSTANT, NULL},
    {CXCursor_CharacterLiteral, CONSTANT, NULL},
    {CXCursor_StringLiteral, CONSTANT, NULL},
    {CXCursor_DeclRefExpr, NAME, NULL},
    {CXCursor_CallExpr, CALL, NULL},
    {CXCursor_ParenExpr, PARENTHESES, NULL},
    {CXCursor_CStyleCastExpr, CAST, NULL},
    {CXCursor_UnaryOperator, INCREMENT, " ++ -- "},
    {CXCursor_UnaryOperator, ADDRESS, " & "},
    {CXCursor_UnaryOperator, INDIRECTION, " * "},
    {CXCursor_UnaryOperator, ARITHMETIC, " + - ~ ! "},
    {CXCursor_BinaryOperator, ARITHMETIC, " * / % + - << >> < > <= >= == != & ^ | "},
    {CXCursor_BinaryOperator, LOGICAL, " && || "},
    {CXCursor_BinaryOperator, COMMA, " , "},
    {CXCursor_BinaryOperator, ASSIGNMENT, " = "},
    {CXCursor_CompoundAssignOperator, ASSIGNMENT, NULL},
    {CXCursor_ConditionalOperator, CONDITIONAL, NULL},
    {CXCursor_ArraySubscriptExpr, SUBSCRIPT, NULL},
    {CXCursor_MemberRefExpr, MEMBER, NULL},
    {CXCursor_UnaryExpr, SIZEOF, NULL},
    {CXCursor_CompoundLiteralExpr, COMPOUND_LITERAL, NULL},
    {CXCursor_InitListExpr, LIST, NULL},
};

struct cursors {
    CXCursor *items; /* NULL while they are only counted */
    size_t count;
};

static enum CXChildVisitResult collect(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct cursors *cursors = data;
    if (cursors->items)
        cursors->items[cursors->count] = cursor;
    cursors->count++;
    return CXChildVisit_Continue;
}

/* In two visits, since the arena must not fail, and so jump, inside libclang. */
static struct cursors cursors_in(const struct builder *builder, CXCursor parent)
{
    struct cursors counted = {0};
    clang_visitChildren(parent, collect, &counted);
    struct cursors cursors = {
        arena_alloc(builder->program->arena, (counted.count + 1) * sizeof(CXCursor)), 0};
    clang_visitChildren(parent, collect, &cursors);
    return cursors;
}

static size_t position_of(const struct builder *builder, CXCursor cursor)
{
    return parser_position(builder->parser, clang_getCursorLocation(cursor));
}

static void bind(const struct builder *builder, size_t position)
{
    if (position < builder->program->tokens.count)
        builder->is_bound[position] = true;
}

/* The first token that is the node's own, rather than a child's. */
static const char *operator_of(const struct program *program, const struct node *node)
{
    const struct node *first = child(node, 0);
    bool is_prefix = !first || first->span.first > node->span.first;
    return token_at(program, is_prefix ? node->span.first : first->span.end);
}

static enum construct unexposed_construct(const struct builder *builder, const struct node *node)
{
    const char *mark = operator_of(builder->program, node);
    const struct node *only = node->children.count == 1 ? child(node, 0) : NULL;
    if (only && only->span.first == node->span.first && only->span.end >= node->span.end)
        return IMPLICIT;
    if (only && only->span.first == node->span.first && word_is_among(mark, " . -> "))
        return MEMBER;
    if (node->parent->cursor.kind == CXCursor_InitListExpr && word_is_among(mark, " . [ "))
        return DESIGNATION;
    if (!only || !starts_with(mark, "as_"))
        decline(builder->program, node->span.first, "it has an expression that is not understood");
    bind(builder, node->span.first);
    return CAST;
}

static enum construct construct_of(const struct builder *builder, const struct node *node)
{
    const char *mark = operator_of(builder->program, node);
    if (node->cursor.kind == CXCursor_UnexposedExpr)
        return unexposed_construct(builder, node);
    for (size_t i = 0; i < COUNT_OF(constructs); i++) {
        if (constructs[i].kind == node->cursor.kind &&
            (!constructs[i].operators || word_is_among(mark, constructs[i].operators)))
            return constructs[i].construct;
    }
    if (node->cursor.kind == CXCursor_FunctionDecl)
        decline(builder->program, node->span.first, "it declares a function inside another");
    decline(builder->program, node->span.first,
            "it uses assembly, a block, a statement expression or another extension of C");
}

static struct node *new_node(const struct builder *builder, CXCursor cursor, struct node *parent)
{
    struct node *node = arena_alloc(builder->program->arena, sizeof *node);
    *node = (struct node){.number = ++builder->program->node_count,
                          .cursor = cursor,
                          .type = clang_getCursorType(cursor),
                          .span = parser_span(builder->parser, cursor),
                          .name = position_of(builder, cursor),
                          .place = -1,
                          .parent = parent,
                          .function = builder->function};
    return node;
}

static bool is_tag(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
           cursor.kind == CXCursor_EnumDecl;
}

static bool has_declarator(CXCursor cursor)
{
    return clang_isDeclaration(cursor.kind) && !is_tag(cursor);
}

/* One token that clang makes a whole expression of, such as INFINITY. */
static bool is_macro(const struct builder *builder, const struct node *node)
{
    if (!clang_isExpression(node->cursor.kind) || node->span.end != node->span.first + 1 ||
        builder->program->tokens.items[node->span.first].kind != TOKEN_WORD)
        return false;
    CXCursor inner = node->cursor;
    for (struct cursors parts;
         inner.kind == CXCursor_UnexposedExpr && (parts = cursors_in(builder, inner)).count == 1;)
        inner = parts.items[0];
    return inner.kind != CXCursor_DeclRefExpr;
}

static void correct_end(const struct program *program, struct node *node)
{
    if (last_child(node))
        node->span.end = MAX(node->span.end, last_child(node)->span.end);
    /* clang ends "(float4)(x)" at the x. */
    if (node->construct == CAST && tokens_have(program->tokens, node->span.first, "("))
        node->span.end =
            MAX(node->span.end, after_group(program, after_group(program, node->span.first)));
    if (node->construct == TAG)
        node->span.end = after_attributes(program, node->span.end);
    bool ends_in_semicolon = node->construct == DO || node->construct == BREAK ||
                             node->construct == CONTINUE || node->construct == RETURN ||
                             node->cursor.kind == CXCursor_GotoStmt;
    node->span.end += ends_in_semicolon;
}

static bool stands_as_statement(const struct node *parent, size_t position, size_t count)
{
    switch (parent->cursor.kind) {
    case CXCursor_CompoundStmt:
        return true;
    case CXCursor_IfStmt:
        return position > 0;
    case CXCursor_DoStmt:
        return position == 0;
    case CXCursor_ReturnStmt:
        return false;
    default:
        return clang_isStatement(parent->cursor.kind) && position + 1 == count;
    }
}

static struct node *as_statement(const struct builder *builder, struct node *expression)
{
    struct node *statement = new_node(builder, clang_getNullCursor(), expression->parent);
    statement->construct = EXPRESSION;
    statement->span = (struct span){expression->span.first, expression->span.end + 1};
    ARENA_PUSH(builder->program->arena, statement->children, expression);
    expression->parent = statement;
    return statement;
}

static int compare_positions(const void *a, const void *b)
{
    size_t first = (*(struct node *const *)a)->span.first;
    size_t second = (*(struct node *const *)b)->span.first;
    return (first > second) - (first < second);
}

/* Where a sampler is at file scope or constant, clang puts its initialiser in place of its name. */
static bool is_inlined_sampler(const struct builder *builder, CXCursor cursor,
                               const struct node *parent)
{
    return clang_isExpression(cursor.kind) &&
           type_kind(clang_getCursorType(cursor)) == CXType_OCLSampler &&
           !span_holds(parent->span, parser_span(builder->parser, cursor).first);
}

/* It is a call's next argument or a variable's initialiser: a name, perhaps in parentheses. */
static struct node *build_sampler(const struct builder *builder, CXCursor cursor,
                                  struct node *parent)
{
    const struct program *program = builder->program;
    struct node *node = new_node(builder, cursor, parent);
    size_t first = (last_child(parent) ? last_child(parent)->span.end : parent->name + 1) + 1;
    node->construct = CONSTANT;
    node->span = (struct span){first, after_group(program, first)};
    node->name = (node->span.first + node->span.end) / 2;
    bind(builder, node->name);
    FOR_EACH_NODE (variable, builder->locals) {
        if (variable->construct == VARIABLE && span_holds(variable->parent->parent->span, first) &&
            strcmp(name_of(program, variable), name_of(program, node)) == 0) {
            node->construct = NAME;
            node->target = variable;
        }
    }
    return node;
}

static struct node *build(struct builder *builder, CXCursor cursor, struct node *parent);

static void build_children(struct builder *builder, struct node *node)
{
    struct cursors cursors = cursors_in(builder, node->cursor);
    for (size_t i = 0; i < cursors.count; i++) {
        CXCursor cursor = cursors.items[i];
        /* A type that is defined in the specifiers is shown again under each declarator. */
        bool is_shown_twice = is_tag(cursor) && has_declarator(node->cursor) && node->parent &&
                              node->cursor.kind != CXCursor_ParmDecl;
        if (i == 0 && cursor.kind == CXCursor_MemberRef)
            node->place = clang_Cursor_getOffsetOfField(clang_getCursorReferenced(cursor));
        if (i == 0 && cursor.kind == CXCursor_IntegerLiteral)
            node->place =
                strtoll(token_at(builder->program, position_of(builder, cursor)), NULL, 0);
        if (clang_isReference(cursor.kind))
            bind(builder, position_of(builder, cursor));
        if (clang_isReference(cursor.kind) || clang_isAttribute(cursor.kind) || is_shown_twice)
            continue;
        struct node *part = is_inlined_sampler(builder, cursor, node)
                                ? build_sampler(builder, cursor, node)
                                : build(builder, cursor, node);
        if (is_expression(part) && stands_as_statement(node, i, cursors.count))
            part = as_statement(builder, part);
        ARENA_PUSH(builder->program->arena, node->children, part);
    }
    if (node->children.count > 1)
        qsort(node->children.items, node->children.count, sizeof(struct node *), compare_positions);
}

static void check_children_are_apart(const struct program *program, const struct node *node)
{
    size_t reached = node->span.first;
    FOR_EACH_NODE (part, node->children) {
        if (part->span.first < reached || part->span.end > node->span.end)
            decline(program, part->span.first, "it has a construct that is not understood");
        reached = part->span.end;
    }
}

/* A call's first child is the function's name. */
static void take_callee(struct builder *builder, struct node *call)
{
    const struct node *callee = child(call, 0);
    while (callee->construct == IMPLICIT || callee->construct == PARENTHESES)
        callee = child(callee, 0);
    if (callee->construct != NAME || callee->target)
        decline(builder->program, call->span.first, "it calls a block");
    call->name = callee->name;
    call->children = (struct nodes){call->children.items + 1, call->children.count - 1};
    ARENA_PUSH(builder->program->arena, builder->calls, call);
}

static struct node *declaration_at(const struct builder *builder, CXCursor cursor)
{
    size_t position = clang_Cursor_isNull(cursor) ? SIZE_MAX : position_of(builder, cursor);
    return position < builder->program->tokens.count ? builder->declared[position] : NULL;
}

static struct node *build(struct builder *builder, CXCursor cursor, struct node *parent)
{
    struct program *program = builder->program;
    struct node *node = new_node(builder, cursor, parent);
    if (node->span.first >= node->span.end || node->span.end > program->tokens.count ||
        node->name >= program->tokens.count)
        decline(program, parent->span.first, "it has a construct that is not understood");
    if (is_macro(builder, node)) {
        node->construct = CONSTANT;
        if (builtin_of(token_at(program, node->span.first)) != BUILTIN_RESERVED)
            bind(builder, node->span.first);
        return node;
    }
    if (has_declarator(cursor))
        node->span = declarator_round(program, node->name);
    if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl) {
        builder->declared[node->name] = node;
        ARENA_PUSH(program->arena, builder->locals, node);
    }
    if (clang_isDeclaration(cursor.kind) || cursor.kind == CXCursor_DeclRefExpr ||
        cursor.kind == CXCursor_LabelStmt)
        bind(builder, node->name);
    CXCursor referenced = clang_getCursorReferenced(cursor);
    if (cursor.kind == CXCursor_DeclRefExpr && referenced.kind != CXCursor_FunctionDecl)
        node->target = declaration_at(builder, referenced);
    build_children(builder, node);
    node->construct = construct_of(builder, node);
    correct_end(program, node);
    check_children_are_apart(program, node);
    if (node->construct == CALL)
        take_callee(builder, node);
    return node;
}

static void build_function(struct builder *builder, CXCursor cursor, struct span span)
{
    struct node *function = new_node(builder, cursor, NULL);
    function->construct = FUNCTION;
    function->span = span;
    function->type = clang_getCursorResultType(cursor);
    builder->function = function->function = function;
    builder->locals = (struct nodes){0};
    builder->declared[function->name] = function;
    bind(builder, function->name);
    build_children(builder, function);
    check_children_are_apart(builder->program, function);
    check_words_are_known(builder->program, span, builder->is_bound, builder->locals);
    ARENA_PUSH(builder->program->arena, builder->program->functions, function);
}

static struct span span_of(const struct program *program, const struct declaration *declaration)
{
    size_t first = (size_t)(declaration->tokens.items - program->tokens.items);
    return (struct span){first, first + declaration->tokens.count};
}

void build_functions(struct program *program, const struct parser *parser)
{
    size_t count = program->tokens.count;
    struct builder builder = {
        program, parser, .declared = arena_alloc(program->arena, count * sizeof(struct node *)),
        .is_bound = arena_alloc(program->arena, count * sizeof(bool))};
    struct declarations declarations = program->declarations;
    struct cursors cursors = cursors_in(&builder, clang_getTranslationUnitCursor(parser->unit));
    size_t next = 0;
    for (size_t i = 0; i < cursors.count; i++) {
        size_t name = position_of(&builder, cursors.items[i]);
        if (cursors.items[i].kind != CXCursor_FunctionDecl || name >= count)
            continue;
        while (next < declarations.count && span_of(program, &declarations.items[next]).end <= name)
            next++;
        if (next == declarations.count || declarations.items[next].kind > DECLARES_PROTOTYPE ||
            !span_holds(span_of(program, &declarations.items[next]), name))
            decline(program, name, "the declaration of %s is not understood",
                    token_at(program, name));
        build_function(&builder, cursors.items[i], span_of(program, &declarations.items[next++]));
    }
    FOR_EACH_NODE (call, builder.calls)
        call->target = declaration_at(
            &builder, clang_getCursorDefinition(clang_getCursorReferenced(call->cursor)));
    FOR_EACH_NODE (function, program->functions)
        function->target = declaration_at(&builder, clang_getCursorDefinition(function->cursor));
}
