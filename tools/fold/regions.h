/*
 * The text of one folded function, as it is being written. Each item's code gathers in the open
 * region. Ending the region makes a loop of it, in which the running items take their turns.
 */
#pragma once

#include "fold/print.h"

struct folding {
    struct program *program;
    struct printer ahead; /* at file scope, before the function */
    struct printer once;  /* runs once on a physical item. It comes before the open region */
    struct printer each;  /* the open region */
    struct nodes exposed; /* the variables declared there whose addresses are taken */
    unsigned volatile_steps;
    bool all_items_run; /* at the start of the open region */
};

struct folding folding_of(struct program *program);
/* Whether a variable was found to outlive its region, so that the text has to be made again. */
bool folding_is_stale(const struct folding *folding);

/* Adds a statement or an expression to the open region. Its barriers must have been hoisted. */
void region_add(struct folding *folding, const struct node *node);
/* Notes that a statement comes next, which may be the first of the open region. */
void region_begin_statement(struct folding *folding, const struct node *statement);
/* Makes a write to a uniform variable once, after all the code that needs its old value. */
void region_add_update(struct folding *folding, const struct node *update);
/* Notes that a variable is declared in the open region. */
void region_declare(struct folding *folding, struct node *variable);
void region_end(struct folding *folding);
/* The same where a scope ends too, so that no pointer to its variables can be used any more. */
void region_end_with_scope(struct folding *folding);
/* Ends the region. What is printed next, which stands for `node`, is made conditional if it must.
 */
void region_end_before_barrier(struct folding *folding, const struct node *node);
/* Ends the region, and changes the state of the items that are in one state to another. */
void region_move_items(struct folding *folding, unsigned from, unsigned to);
