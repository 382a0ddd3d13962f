/* The code of one logical item: the program's own tokens, with names and jumps changed. */
#pragma once

#include "fold/syntax.h"

#define PER_ITEM "[gpushim_turn]"
#define STATE "gpushim_state" PER_ITEM

/* A logical item's state says what it is waiting for, unless it is this. See folded_ids.cl. */
enum {
    STATE_RUNNING = 1
};

#define IS_SET_ASIDE "(" STATE " != 1)"

/* For the end of a branch, a loop or a function. */
static inline unsigned state_after(const struct node *construct)
{
    return 2 * construct->number + 1;
}

/* For the next round of a loop, or the "else" of an "if". */
static inline unsigned state_midway(const struct node *construct)
{
    return 2 * construct->number;
}

struct printer {
    struct program *program;
    struct arena_text text;
    unsigned region;  /* where the text will stand; 0 if outside all regions */
    bool has_strayed; /* it names a variable of another region, which has now been marked */
};

PRINTF_LIKE(2) void print(struct printer *printer, const char *format, ...);
void print_node(struct printer *printer, const struct node *node);
/* Some of the tokens of `owner`, which may be NULL. */
void print_span(struct printer *printer, const struct node *owner, struct span span);

/* Accounts for tokens that are not printed, since the caller has written what replaces them. */
void consume(struct program *program, struct span span);
/* The same for a node's own tokens, if they are among `words`. Any other will be left over. */
void consume_own(struct program *program, const struct node *node, const char *words);
