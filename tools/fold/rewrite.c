#include "fold/rewrite.h"

#include "fold/study.h"

struct rewriting {
    const struct program *program;
    bool is_folded;
    GString *out;
};

static const struct node *function_of(const struct node *node)
{
    while (node->parent)
        node = node->parent;
    return node;
}

/* What a break, or with `only_loops` a continue, would leave. NULL if there is nothing. */
static const struct node *enclosing(const struct node *node, bool only_loops)
{
    for (node = node->parent; node; node = node->parent) {
        if (is_loop(node) || (!only_loops && node->kind == CXCursor_SwitchStmt))
            return node;
    }
    return NULL;
}

/* The next step towards the end of this item's turn, which is a round of the loop over items. */
static const char *way_out(const struct node *node)
{
    const struct node *inner = enclosing(node, false);
    return inner && !inner->has_barrier ? "break" : "continue";
}

static const char *replacement_of(const struct node *node)
{
    if (node->kind == CXCursor_DeclRefExpr)
        return node->target ? node->target->replacement : NULL;
    return node->kind == CXCursor_CallExpr ? node->replacement : NULL;
}

static bool takes_item(const struct node *node)
{
    return is_id_call(node) ||
           (node->kind == CXCursor_CallExpr && node->target && node->target->needs_item);
}

static bool may_change(const struct node *node)
{
    FOR_EACH (struct node, part, node->children) {
        if (may_change(part))
            return true;
    }
    return clang_isStatement(node->kind) || replacement_of(node) || takes_item(node);
}

static void write_node(const struct rewriting *work, const struct node *node);

static void write_parts(const struct rewriting *work, const struct node *node)
{
    size_t copied = node->start;
    FOR_EACH (struct node, part, node->children) {
        if (!may_change(part))
            continue;
        /* In "int a = x, b = y" each declaration starts at the type. */
        size_t start = part->kind == CXCursor_VarDecl ? MAX(part->start, copied) : part->start;
        if (start < copied || part->end > node->end)
            decline(part, "it has an expression that cannot be rewritten");
        g_string_append(work->out, text_between(work->program, copied, start));
        struct node rest = *part;
        rest.start = start;
        write_node(work, &rest);
        copied = part->end;
    }
    g_string_append(work->out, text_between(work->program, copied, node->end));
}

static void write_call(const struct rewriting *work, const struct node *call)
{
    g_string_append_printf(work->out, "%s%s(gpushim_item", call->target ? "" : "gpushim_",
                           call->name);
    for (guint i = 1; i < call->children->len; i++) {
        g_string_append(work->out, ", ");
        write_node(work, child(call, i));
    }
    g_string_append(work->out, ")");
}

static void write_return(const struct rewriting *work, const struct node *node)
{
    const struct node *function = function_of(node);
    g_string_append(work->out, "{ ");
    if (child(node, 0)) {
        if (clang_getCursorResultType(function->cursor).kind != CXType_Void)
            g_string_append(work->out, "gpushim_result[gpushim_turn] = ");
        g_string_append_printf(work->out, "(%s); ", rewrite(work->program, child(node, 0), true));
    }
    g_string_append_printf(work->out, STATE " = %u; %s; }", state_after(function), way_out(node));
}

/* Returns false for a statement that folding leaves as it is. */
static bool write_jump(const struct rewriting *work, const struct node *node)
{
    bool is_break = node->kind == CXCursor_BreakStmt;
    const struct node *left =
        is_break || node->kind == CXCursor_ContinueStmt ? enclosing(node, !is_break) : NULL;
    if (node->kind == CXCursor_GotoStmt || node->kind == CXCursor_LabelStmt)
        decline(node, "it uses goto");
    if (node->kind == CXCursor_ReturnStmt) {
        write_return(work, node);
    } else if (left && left->has_barrier) {
        g_string_append_printf(work->out, "{ " STATE " = %u; continue; }",
                               is_break ? state_after(left) : state_midway(left));
    } else if (node->has_return && (is_loop(node) || node->kind == CXCursor_SwitchStmt)) {
        g_string_append(work->out, "{ ");
        write_parts(work, node);
        g_string_append_printf(work->out, " if (" STATE ") %s; }", way_out(node));
    } else {
        return false;
    }
    return true;
}

static void write_node(const struct rewriting *work, const struct node *node)
{
    if (replacement_of(node))
        g_string_append(work->out, replacement_of(node));
    else if (takes_item(node))
        write_call(work, node);
    else if (!work->is_folded || !write_jump(work, node))
        write_parts(work, node);
}

const char *rewrite(const struct program *program, const struct node *node, bool is_folded)
{
    struct rewriting work = {program, is_folded, g_string_new(NULL)};
    write_node(&work, node);
    return pool_keep(program->pool, g_string_free(work.out, FALSE), g_free);
}

static const char *replaced(const struct program *program, const char *text, const char *pattern,
                            const char *with)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return pool_keep(program->pool, g_regex_replace(regex, text, -1, 0, with, 0, NULL), g_free);
}

const char *declare_like(const struct program *program, const struct node *declaration,
                         const char *declarator)
{
    CXCursor cursor = declaration->cursor;
    CXType type = declaration->kind == CXCursor_FunctionDecl ? clang_getCursorResultType(cursor)
                                                             : clang_getCursorType(cursor);
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    bool decays = declaration->kind == CXCursor_ParmDecl &&
                  (kind == CXType_ConstantArray || kind == CXType_IncompleteArray);
    const char *text = keep_string(program, clang_getTypeSpelling(type));
    if (strstr(text, "unnamed") || strstr(text, "anonymous") || (decays && !strchr(text, '[')) ||
        (strchr(text, '[') && strchr(text, '(') && decays))
        decline(declaration, "the type of %s cannot be written out", declaration->name);
    /* "@" marks where the name goes: inside a pointer to an array, before an array's bounds, or
     * last. */
    text = replaced(program, text, "\\b(__private|__generic|restrict)\\b", "");
    if (strstr(text, "(*"))
        text = replaced(program, text, "^([^()]*\\(\\*[^()[]*)", "\\1 @");
    else
        text = replaced(program, text, decays ? "^([^[]*)\\[[0-9]*\\]" : "^([^[]*)",
                        decays ? "\\1 (*@)" : "\\1 @");
    text = replaced(program, text, "\\bconst\\b(?=[^*]*@)", "");
    g_auto(GStrv) halves = g_strsplit(text, "@", 2);
    return pool_printf(program->pool, "%s%s%s", halves[0], declarator, halves[1]);
}
