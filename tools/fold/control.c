/*
 * A branch or a loop with a barrier is run by the physical item for all its logical ones. Those
 * that would not be there are set aside, with a state that names the place where they go on, and
 * the regions skip them. divergence.h says why the barriers stay valid. One that is uniform
 * sets no item aside, and stays a branch or a loop.
 *
 * Each block with a barrier stays one block, so that its types and pragmas keep their scope.
 */
#include "fold/control.h"

#include "fold/analyse.h"
#include "fold/declarators.h"
#include "fold/hoist.h"
#include "fold/privatise.h"
#include "formats/fold.h"

static void fold_statement(struct folding *folding, struct node *statement);

static void keep_pragmas(struct folding *folding, size_t at)
{
    for (; folding->program->tokens.items[at].kind == TOKEN_PRAGMA; at++) {
        region_end(folding);
        print_span(&folding->once, NULL, (struct span){at, at + 1});
    }
}

/* FP_CONTRACT must come first in its block, so the pragmas go ahead of anything of ours. */
static void open_block(struct folding *folding, const struct node *block)
{
    region_end(folding);
    print(&folding->once, "{");
    if (block->construct == BLOCK)
        keep_pragmas(folding, block->span.first + 1);
}

static void fold_contents(struct folding *folding, struct node *block)
{
    if (block->construct != BLOCK) {
        fold_statement(folding, block);
    } else {
        FOR_EACH_NODE (statement, block->children) {
            fold_statement(folding, statement);
            keep_pragmas(folding, statement->span.end);
        }
        consume_own(folding->program, block, " { } ");
    }
    region_end_with_scope(folding);
}

static void fold_scope(struct folding *folding, struct node *statement)
{
    open_block(folding, statement);
    fold_contents(folding, statement);
    print(&folding->once, "}");
}

static void set_aside_unless(struct folding *folding, struct node *test, unsigned state)
{
    hoist_calls(folding, test);
    print(&folding->each, "if (");
    region_add(folding, test);
    print(&folding->each, ") {} else " STATE " = %u;", state);
    region_end(folding);
}

static void fold_if(struct folding *folding, struct node *node)
{
    struct node *otherwise = child(node, 2);
    set_aside_unless(folding, child(node, 0), otherwise ? state_midway(node) : state_after(node));
    region_end_before_barrier(folding, child(node, 1));
    fold_scope(folding, child(node, 1));
    if (otherwise) {
        region_move_items(folding, STATE_RUNNING, state_after(node));
        region_move_items(folding, state_midway(node), STATE_RUNNING);
        region_end_before_barrier(folding, otherwise);
        fold_scope(folding, otherwise);
    }
    region_move_items(folding, state_after(node), STATE_RUNNING);
    consume_own(folding->program, node, " if ( ) else ");
}

static void print_test(struct folding *folding, const char *keyword, const struct node *test)
{
    region_end(folding);
    print(&folding->once, "%s (", keyword);
    print_node(&folding->once, test);
    print(&folding->once, ")");
}

static void fold_uniform_if(struct folding *folding, struct node *node)
{
    print_test(folding, "if", child(node, 0));
    fold_scope(folding, child(node, 1));
    if (child(node, 2)) {
        print(&folding->once, "else");
        fold_scope(folding, child(node, 2));
    }
    consume_own(folding->program, node, " if ( ) else ");
}

static void fold_uniform_rounds(struct folding *folding, const struct node *node, struct loop loop)
{
    if (node->construct == DO) {
        print(&folding->once, "do");
        fold_scope(folding, loop.body);
        print_test(folding, "while", loop.test);
        print(&folding->once, ";");
        return;
    }
    print_test(folding, "while", loop.test);
    print(&folding->once, "{");
    fold_scope(folding, loop.body);
    if (loop.step)
        fold_statement(folding, loop.step);
    region_end(folding);
    print(&folding->once, "}");
}

static void fold_rounds(struct folding *folding, const struct node *node, struct loop loop)
{
    struct node *test_ahead = node->construct == DO ? NULL : loop.test;
    print(&folding->once, "for (;;) {");
    /* The loop has one exit, and it is ahead of every barrier in it. */
    if (test_ahead && !test_ahead->has_barrier)
        set_aside_unless(folding, test_ahead, state_after(node));
    print(&folding->once, "if (!" FOLD_TEST_OF_ITEMS ") break;");
    if (test_ahead && test_ahead->has_barrier)
        set_aside_unless(folding, test_ahead, state_after(node));
    fold_scope(folding, loop.body);
    region_move_items(folding, state_midway(node), STATE_RUNNING);
    if (loop.step)
        fold_statement(folding, loop.step);
    if (node->construct == DO)
        set_aside_unless(folding, loop.test, state_after(node));
    region_end(folding);
    print(&folding->once, "}");
    region_move_items(folding, state_after(node), STATE_RUNNING);
}

static void fold_loop(struct folding *folding, struct node *node)
{
    struct loop loop = loop_parts(folding->program, node);
    region_end(folding);
    print(&folding->once, "{");
    if (loop.start)
        fold_statement(folding, loop.start);
    region_end(folding);
    if (node->is_uniform)
        fold_uniform_rounds(folding, node, loop);
    else
        fold_rounds(folding, node, loop);
    print(&folding->once, "}");
    consume_own(folding->program, node, " for while do ( ; ) ");
}

static void fold_barrier(struct folding *folding, const struct node *call)
{
    FOR_EACH_NODE (argument, call->children) {
        if (!is_invariant(argument))
            decline(folding->program, call->name, "the flags of a barrier are computed");
    }
    region_end_before_barrier(folding, call);
    print_node(&folding->once, call);
    print(&folding->once, ";");
}

/* Each item has made its share of the copies by now, so it only has to wait for the others. */
static void fold_wait_for_copies(struct folding *folding, const struct node *call)
{
    FOR_EACH_NODE (argument, call->children) {
        hoist_calls(folding, argument);
        print(&folding->each, "(void)(");
        region_add(folding, argument);
        print(&folding->each, ");");
    }
    region_end_before_barrier(folding, call);
    print(&folding->once, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
    folding->program->is_accounted[call->name] = true;
    consume_own(folding->program, call, " ( , ) ");
}

/* An expression whose value is not used. */
static void fold_effects(struct folding *folding, struct node *expression)
{
    struct program *program = folding->program;
    if ((expression->has_barrier || expression->is_uniform) &&
        (expression->construct == PARENTHESES || expression->construct == COMMA)) {
        FOR_EACH_NODE (part, expression->children)
            fold_effects(folding, part);
        consume_own(program, expression, " ( , ) ");
    } else if (expression->is_uniform) {
        region_add_update(folding, expression);
    } else if (builtin_called(program, expression) == BUILTIN_BARRIER) {
        fold_barrier(folding, expression);
    } else if (builtin_called(program, expression) == BUILTIN_COPY_WAIT) {
        fold_wait_for_copies(folding, expression);
    } else {
        hoist_calls(folding, expression);
        if (!expression->replacement) {
            region_add(folding, expression);
            print(&folding->each, ";");
        }
    }
}

static void fold_statement(struct folding *folding, struct node *statement)
{
    struct program *program = folding->program;
    region_begin_statement(folding, statement);
    if (is_expression(statement)) {
        fold_effects(folding, statement);
    } else if (statement->construct == DECLARATION) {
        privatise_declaration(folding, statement);
    } else if (!statement->has_barrier && !statement->is_uniform) {
        region_add(folding, statement);
    } else if (statement->construct == RETURN) {
        hoist_calls(folding, child(statement, 0));
        region_add(folding, statement);
    } else if (statement->construct == EXPRESSION) {
        fold_effects(folding, child(statement, 0));
        consume_own(program, statement, " ; ");
    } else if (statement->construct == BLOCK) {
        fold_scope(folding, statement);
    } else if (statement->construct == IF && statement->is_uniform) {
        fold_uniform_if(folding, statement);
    } else if (statement->construct == IF) {
        fold_if(folding, statement);
    } else if (is_loop(statement)) {
        fold_loop(folding, statement);
    } else if (statement->construct == ATTRIBUTED && is_loop(last_child(statement))) {
        /* A hint for unrolling, which the loop that replaces this one has no use for. */
        size_t first = statement->span.first;
        consume(program, (struct span){first, after_attributes(program, first)});
        fold_loop(folding, last_child(statement));
    } else {
        decline(program, statement->span.first, "it has a barrier under a label");
    }
}

void fold_body(struct folding *folding, const struct node *function)
{
    open_block(folding, body_of(function));
    print(&folding->once, "unsigned gpushim_turn;");
    if (!function->has_callers) {
        print(&folding->once,
              "unsigned gpushim_state[GPUSHIM_FOLD]; gpushim_start(gpushim_state);");
        region_begin_statement(folding, body_of(function));
        privatise_parameters(folding, function);
    }
    fold_contents(folding, body_of(function));
    if (function->has_callers && function->has_return)
        region_move_items(folding, state_after(function), STATE_RUNNING);
    print(&folding->once, "}");
}
