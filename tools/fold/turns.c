#include "fold/turns.h"

#include "fold/rewrite.h"
#include "fold/study.h"

#define PER_ITEM "[gpushim_turn]"

/* Statements gather in `stretch` until a barrier, or the end of a scope, makes a loop of them. */
struct folding {
    struct program *program;
    GString *out;
    GString *stretch;
    unsigned volatile_steps;
};

#define OUT(work, ...) g_string_append_printf((work)->out, __VA_ARGS__)
#define EACH_ITEM(work, ...) g_string_append_printf((work)->stretch, __VA_ARGS__)
#define FORMAT(work, ...) pool_printf((work)->program->pool, __VA_ARGS__)

static void end_stretch(struct folding *work)
{
    if (work->stretch->len > 0)
        OUT(work,
            "for (gpushim_turn = 0; gpushim_turn < GPUSHIM_FOLD; gpushim_turn++) { if (" STATE
            ") continue; %s%s }\n",
            strstr(work->stretch->str, "gpushim_item")
                ? "const uint gpushim_item = gpushim_item_of(gpushim_turn); "
                : "",
            work->stretch->str);
    g_string_truncate(work->stretch, 0);
    work->volatile_steps = 0;
}

static void move_items(struct folding *work, unsigned from, unsigned to)
{
    end_stretch(work);
    OUT(work, "gpushim_move(gpushim_state, %u, %u);\n", from, to);
}

/* Two steps through volatile memory with no barrier between may rely on items running in lockstep.
 */
static const char *code_of(struct folding *work, const struct node *node)
{
    work->volatile_steps += node->replacement ? 0 : node->volatile_steps;
    if (work->volatile_steps > 1)
        decline(node, "it passes values through volatile memory without a barrier");
    return rewrite(work->program, node, true);
}

static const char *type_spelling(const struct program *program, const struct node *declaration)
{
    return keep_string(program, clang_getTypeSpelling(clang_getCanonicalType(
                                    clang_getCursorType(declaration->cursor))));
}

/* These cannot be put in arrays, and are the same for every item. */
static bool is_handle(const struct program *program, const struct node *declaration)
{
    return g_regex_match_simple("\\b(image[123]d\\w*_t|sampler_t)\\b",
                                type_spelling(program, declaration), 0, 0);
}

static bool returns_value(const struct node *function)
{
    return clang_getCursorResultType(function->cursor).kind != CXType_Void;
}

static const char *new_array(struct folding *work, const struct node *like, const char *stem)
{
    const char *name = FORMAT(work, "gpushim_%s_%u", stem, ++work->program->numbers);
    OUT(work, "%s;\n", declare_like(work->program, like, FORMAT(work, "%s[GPUSHIM_FOLD]", name)));
    return name;
}

/* Whether every part of an expression is evaluated, in no particular order. */
static bool is_unsequenced(const struct program *program, const struct node *node)
{
    if (node->kind == CXCursor_BinaryOperator)
        return !g_regex_match_simple(
            "&&|\\|\\||,", text_between(program, child(node, 0)->end, child(node, 1)->start), 0, 0);
    return node->kind != CXCursor_ConditionalOperator && node->kind != CXCursor_UnaryExpr &&
           !(node->kind == CXCursor_UnexposedExpr && node->children->len > 1);
}

/* Makes the calls in an expression that reach a barrier, leaving their results in their place. */
static void hoist_calls(struct folding *work, struct node *node)
{
    if (!node->has_barrier)
        return;
    if (is_barrier(node) || !is_unsequenced(work->program, node))
        decline(node, "it reaches a barrier in the middle of an expression");
    FOR_EACH (struct node, part, node->children)
        hoist_calls(work, part);
    if (node->kind != CXCursor_CallExpr || !node->target || !node->target->has_barrier)
        return;
    g_autoptr(GString) call = g_string_new(NULL);
    const char *result =
        returns_value(node->target) ? new_array(work, node->target, "result") : NULL;
    g_string_printf(call, "%s(gpushim_state%s%s", node->name, result ? ", " : "",
                    result ? result : "");
    for (guint i = 1; i < node->children->len; i++) {
        const struct node *parameter = child(node->target, i - 1);
        const char *argument = code_of(work, child(node, i));
        const char *array = is_handle(work->program, parameter)
                                ? NULL
                                : new_array(work, parameter, parameter->name);
        if (array)
            EACH_ITEM(work, "%s" PER_ITEM " = %s;\n", array, argument);
        else if (strstr(argument, "gpushim_"))
            decline(node, "it chooses an image or sampler at run time");
        g_string_append_printf(call, ", %s", array ? array : argument);
    }
    end_stretch(work);
    OUT(work, "%s);\n", call->str);
    node->replacement = result ? FORMAT(work, "%s" PER_ITEM, result) : "(void)0";
}

static const char *evaluate(struct folding *work, struct node *expression)
{
    hoist_calls(work, expression);
    return code_of(work, expression);
}

static struct node *initialiser_of(const struct node *variable)
{
    return clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable->cursor))
               ? NULL
               : last_child(variable);
}

static bool is_compile_time_constant(const struct node *variable)
{
    CXEvalResult value = clang_isConstQualifiedType(clang_getCursorType(variable->cursor)) &&
                                 initialiser_of(variable) && !variable->needs_item
                             ? clang_Cursor_Evaluate(variable->cursor)
                             : NULL;
    if (value)
        clang_EvalResult_dispose(value);
    return value != NULL;
}

/* Types, local and constant memory, samplers and constants: one serves all the items. */
static bool is_shared(const struct program *program, const struct node *declaration)
{
    return declaration->kind != CXCursor_VarDecl || is_handle(program, declaration) ||
           !strstr(type_spelling(program, declaration), "__private") ||
           g_regex_match_simple("__(local|constant)\\b[^*]*$", type_spelling(program, declaration),
                                0, 0);
}

static bool declares_shared(const struct program *program, const struct node *statement)
{
    if (statement->kind != CXCursor_DeclStmt)
        return false;
    size_t shared = 0;
    size_t constant = 0;
    FOR_EACH (struct node, declaration, statement->children) {
        shared += is_shared(program, declaration);
        constant += !is_shared(program, declaration) && is_compile_time_constant(declaration);
    }
    if (shared > 0 && shared + constant < statement->children->len)
        decline(statement, "it declares a private variable together with a type or local memory");
    return shared + constant == statement->children->len &&
           !strstr(rewrite(program, statement, true), "gpushim_");
}

/* Gives a variable an element for each item. An array goes in a struct, so that it can be assigned.
 */
static void widen(struct folding *work, struct node *variable)
{
    struct program *program = work->program;
    const char *written =
        text_between(program, variable->start,
                     initialiser_of(variable) ? initialiser_of(variable)->start : variable->end);
    if (strstr(written, "__attribute__") || strstr(written, "sizeof"))
        decline(variable, "the declaration of %s cannot be made into an array", variable->name);
    struct node *initialiser = initialiser_of(variable);
    bool is_array =
        clang_getCanonicalType(clang_getCursorType(variable->cursor)).kind == CXType_ConstantArray;
    const char *name = FORMAT(work, "gpushim_%s_%u", variable->name, ++program->numbers);
    if (is_array)
        OUT(work, "struct %s_array { %s; } %s[GPUSHIM_FOLD];\n", name,
            declare_like(program, variable, "all"), name);
    else
        OUT(work, "%s;\n", declare_like(program, variable, FORMAT(work, "%s[GPUSHIM_FOLD]", name)));
    variable->replacement = FORMAT(work, "%s" PER_ITEM "%s", name, is_array ? ".all" : "");
    if (!initialiser)
        return;
    const char *value = evaluate(work, initialiser);
    if (is_array)
        EACH_ITEM(work,
                  "{ struct %s_array gpushim_value = {%s}; %s" PER_ITEM " = gpushim_value; }\n",
                  name, value, name);
    else if (value[0] == '{')
        EACH_ITEM(work, "{ %s = %s; %s = gpushim_value; }\n",
                  declare_like(program, variable, "gpushim_value"), value, variable->replacement);
    else
        EACH_ITEM(work, "%s = %s;\n", variable->replacement, value);
}

/* Variables that are done with by `stretch_end`, and never pointed at, stay as they are. */
static void fold_declarations(struct folding *work, struct node *statement, size_t stretch_end)
{
    bool outlives_stretch = statement->has_barrier;
    FOR_EACH (struct node, variable, statement->children)
        outlives_stretch |= variable->last_use > stretch_end || variable->is_exposed;
    if (!outlives_stretch) {
        EACH_ITEM(work, "%s\n", code_of(work, statement));
        return;
    }
    FOR_EACH (struct node, variable, statement->children)
        widen(work, variable);
}

static void fold_statement(struct folding *work, struct node *statement, size_t stretch_end);

static size_t end_of_stretch(const struct program *program, const struct node *block, size_t first)
{
    size_t end = 0;
    for (const struct node *next;
         (next = child(block, first++)) && !next->has_barrier && !declares_shared(program, next);)
        end = next->end;
    return end;
}

static void fold_block(struct folding *work, struct node *block)
{
    size_t stretch_end = 0;
    for (guint i = 0; i < block->children->len; i++) {
        /* Measured afresh for a declaration, since those before it may have changed what is shared.
         */
        if (child(block, i)->kind == CXCursor_DeclStmt)
            stretch_end = end_of_stretch(work->program, block, i);
        fold_statement(work, child(block, i), stretch_end);
    }
    end_stretch(work);
}

static void fold_scope(struct folding *work, struct node *statement)
{
    end_stretch(work);
    OUT(work, "{\n");
    if (statement->kind == CXCursor_CompoundStmt)
        fold_block(work, statement);
    else
        fold_statement(work, statement, 0);
    end_stretch(work);
    OUT(work, "}\n");
}

static void set_aside_unless(struct folding *work, struct node *condition, unsigned state)
{
    const char *test = evaluate(work, condition);
    EACH_ITEM(work, "if (!(%s)) " STATE " = %u;\n", test, state);
    end_stretch(work);
}

static void fold_branch(struct folding *work, struct node *branch)
{
    OUT(work, "%s", branch->has_barrier ? "if (gpushim_any_runs(gpushim_state)) " : "");
    fold_scope(work, branch);
}

static void fold_if(struct folding *work, struct node *node)
{
    set_aside_unless(work, child(node, 0), child(node, 2) ? state_midway(node) : state_after(node));
    fold_branch(work, child(node, 1));
    if (child(node, 2)) {
        move_items(work, 0, state_after(node));
        move_items(work, state_midway(node), 0);
        fold_branch(work, child(node, 2));
    }
    move_items(work, state_after(node), 0);
}

struct loop {
    struct node *parts[3]; /* before it, the test, and after each round; each may be NULL */
    struct node *body;
};

/* libclang leaves out the missing parts of a "for", so the semicolons say which is which. */
static struct loop parts_of(const struct program *program, const struct node *node)
{
    if (node->kind != CXCursor_ForStmt)
        return (struct loop){{NULL, child(node, node->kind == CXCursor_DoStmt)},
                             child(node, node->kind != CXCursor_DoStmt)};
    struct loop loop = {.body = last_child(node)};
    size_t semicolons = 0;
    size_t at = node->start;
    for (guint i = 0; i + 1 < node->children->len; i++) {
        for (; at < child(node, i)->start; at++)
            semicolons += program->source[at] == ';';
        loop.parts[MIN(semicolons, 2)] = child(node, i);
        semicolons += child(node, i)->kind == CXCursor_DeclStmt;
        at = child(node, i)->end;
    }
    return loop;
}

static void leave_unless(struct folding *work, const struct node *node, struct node *test)
{
    if (test)
        set_aside_unless(work, test, state_after(node));
    end_stretch(work);
    OUT(work, "if (!gpushim_any_runs(gpushim_state)) break;\n");
}

static void fold_loop(struct folding *work, struct node *node)
{
    struct loop loop = parts_of(work->program, node);
    end_stretch(work);
    OUT(work, "{\n");
    if (loop.parts[0])
        fold_statement(work, loop.parts[0], 0);
    end_stretch(work);
    OUT(work, "for (;;) {\n");
    if (node->kind != CXCursor_DoStmt)
        leave_unless(work, node, loop.parts[1]);
    fold_scope(work, loop.body);
    move_items(work, state_midway(node), 0);
    if (loop.parts[2])
        fold_statement(work, loop.parts[2], 0);
    if (node->kind == CXCursor_DoStmt)
        leave_unless(work, node, loop.parts[1]);
    end_stretch(work);
    OUT(work, "}\n}\n");
    move_items(work, state_after(node), 0);
}

static void fold_barrier(struct folding *work, const struct node *call)
{
    const char *text = rewrite(work->program, call, true);
    if (strstr(text, "gpushim_"))
        decline(call, "the flags of a barrier are computed");
    end_stretch(work);
    OUT(work, "%s;\n", text);
}

static void fold_statement(struct folding *work, struct node *statement, size_t stretch_end)
{
    statement->number = ++work->program->numbers;
    if (declares_shared(work->program, statement)) {
        end_stretch(work);
        OUT(work, "%s\n", rewrite(work->program, statement, true));
    } else if (statement->kind == CXCursor_DeclStmt) {
        fold_declarations(work, statement, stretch_end);
    } else if (is_barrier(statement)) {
        fold_barrier(work, statement);
    } else if (!statement->has_barrier || clang_isExpression(statement->kind) ||
               statement->kind == CXCursor_ReturnStmt) {
        const char *code = evaluate(work, statement);
        if (!statement->replacement)
            EACH_ITEM(work, "%s%s\n", code, clang_isExpression(statement->kind) ? ";" : "");
    } else if (statement->kind == CXCursor_CompoundStmt) {
        fold_scope(work, statement);
    } else if (statement->kind == CXCursor_IfStmt) {
        fold_if(work, statement);
    } else if (is_loop(statement)) {
        fold_loop(work, statement);
    } else if (statement->kind == CXCursor_UnexposedStmt && statement->children->len > 0) {
        fold_statement(work, last_child(statement), 0); /* a loop with an unrolling hint */
    } else {
        decline(statement, "it has a barrier under a label");
    }
}

const char *folded_signature(struct program *program, struct node *function)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "void %s(uint *gpushim_state", function->name);
    if (returns_value(function))
        g_string_append_printf(text, ", %s", declare_like(program, function, "*gpushim_result"));
    FOR_EACH (struct node, parameter, function->children) {
        if (parameter->kind != CXCursor_ParmDecl)
            continue;
        if (is_handle(program, parameter)) {
            g_string_append_printf(text, ", %s",
                                   text_between(program, parameter->start, parameter->end));
        } else {
            g_string_append_printf(
                text, ", %s",
                declare_like(program, parameter,
                             pool_printf(program->pool, "*%s", parameter->name)));
            parameter->replacement = pool_printf(program->pool, "%s" PER_ITEM, parameter->name);
        }
    }
    return pool_keep(program->pool, g_string_free(g_string_append(text, ")"), FALSE), g_free);
}

static void copy_written_parameters(struct folding *work, const struct node *kernel)
{
    FOR_EACH (struct node, parameter, kernel->children) {
        if (parameter->kind != CXCursor_ParmDecl || !parameter->is_written ||
            is_handle(work->program, parameter))
            continue;
        parameter->replacement =
            FORMAT(work, "%s" PER_ITEM, new_array(work, parameter, parameter->name));
        EACH_ITEM(work, "%s = %s;\n", parameter->replacement, parameter->name);
    }
}

const char *folded_body(struct program *program, struct node *function, bool is_kernel)
{
    g_autoptr(GString) stretch = g_string_new(NULL);
    struct folding work = {program, g_string_new("{ uint gpushim_turn;\n"), stretch, 0};
    function->number = is_kernel ? 0 : ++program->numbers;
    if (is_kernel) {
        OUT(&work, "uint gpushim_state[GPUSHIM_FOLD]; gpushim_start(gpushim_state);\n");
        copy_written_parameters(&work, function);
    }
    fold_block(&work, last_child(function));
    if (!is_kernel && function->has_return)
        move_items(&work, state_after(function), 0);
    return pool_keep(program->pool, g_string_free(g_string_append(work.out, "}\n"), FALSE), g_free);
}
