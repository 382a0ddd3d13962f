/* A program's functions, as trees over its tokens. Each later stage adds what it finds. */
#pragma once

#include "clc/declarations.h"

#include <clang-c/Index.h>

/* Every construct that folding accepts. */
enum construct {
    /* Declarations */
    FUNCTION,
    PARAMETER,
    VARIABLE,
    TYPEDEF,
    TAG,  /* a struct, union or enum */
    PART, /* a member or an enumerator */
    /* Statements */
    BLOCK,
    DECLARATION,
    EXPRESSION, /* with its semicolon */
    EMPTY,
    IF,
    SWITCH,
    CASE,
    FOR,
    WHILE,
    DO,
    BREAK,
    CONTINUE,
    RETURN,
    GOTO,       /* or its label */
    ATTRIBUTED, /* such as a loop with a hint for unrolling */
    /* Expressions */
    CONSTANT, /* a literal, or a macro that the compiler defines */
    NAME,
    CALL,
    PARENTHESES,
    IMPLICIT, /* a conversion, or the reading of an object. It has no token of its own */
    CAST,     /* or as_type() */
    ARITHMETIC,
    LOGICAL,
    CONDITIONAL,
    COMMA,
    ASSIGNMENT,
    INCREMENT, /* or decrement */
    ADDRESS,
    INDIRECTION,
    SUBSCRIPT,
    MEMBER, /* of a struct, or components of a vector */
    SIZEOF, /* or vec_step */
    COMPOUND_LITERAL,
    LIST,
    DESIGNATION,
};

/* The tokens from `first` up to, but not including, `end`. */
struct span {
    size_t first;
    size_t end;
};

struct nodes {
    struct node **items;
    size_t count;
};

#define FOR_EACH_NODE(item, list)                       \
    for (struct node **item##_at = (list).items, *item; \
         item##_at && item##_at < (list).items + (list).count && (item = *item##_at); item##_at++)

struct node {
    enum construct construct;
    unsigned number; /* unique, for the names and states that are made for it */
    CXCursor cursor;
    CXType type;
    /* A variable, parameter, typedef or member spans its declarator and initialiser alone, since
     * several may share their specifiers. */
    struct span span;
    size_t name; /* a declaration's name, or where that would be; a call's function */
    struct node *parent;
    struct node *function;
    struct nodes children; /* in order, inside the span, and apart. A call's are its arguments */
    struct node *target;   /* the local variable that it names, or its function's definition */
    long long place; /* a designation's member, as its offset, or its index. -1 if not known */

    /* From analyse.c */
    bool has_barrier; /* in it, or in what it calls */
    bool needs_item;  /* it reads an id that folding changes */
    bool has_return;
    bool assigns_float;      /* it, or what it calls, assigns to what is not an integer */
    bool is_reached;         /* a function */
    bool is_analysed;        /* a function */
    bool has_callers;        /* a function, which is so any but the kernel */
    bool is_folded;          /* a function that runs in turns: the kernel, or one with a barrier */
    bool may_diverge;        /* a folded function that some physical items may not call */
    bool is_written;         /* a variable that is used other than by reading its value */
    bool is_exposed;         /* a variable whose address may be taken */
    bool is_constant;        /* a variable that has one value for all items, known when compiling */
    unsigned volatile_steps; /* statements that touch volatile memory, those in a loop twice */

    /* From uniformity.c */
    bool is_convergent; /* a statement or a function that all items reach, equally often */
    bool is_uniform;    /* a variable, an update of one, or a branch or loop, that they can share */

    /* From folding */
    unsigned region;         /* a variable that is declared in this region, as it was written */
    unsigned last_read_in;   /* the latest region that has named a variable */
    bool outlives_region;    /* a variable that has to be privatised */
    const char *replacement; /* what stands for a variable, a type or a hoisted expression */
};

struct program {
    struct arena *arena;
    struct tokens tokens;
    struct declarations declarations;
    bool *is_accounted;     /* for each token: it has been printed or consumed */
    struct nodes functions; /* definitions and prototypes */
    unsigned node_count;
};

static inline struct node *child(const struct node *node, size_t position)
{
    return position < node->children.count ? node->children.items[position] : NULL;
}

static inline struct node *last_child(const struct node *node)
{
    return child(node, node->children.count - 1);
}

static inline bool is_expression(const struct node *node)
{
    return node->construct >= CONSTANT;
}

static inline bool is_loop(const struct node *node)
{
    return node->construct == FOR || node->construct == WHILE || node->construct == DO;
}

static inline bool is_update(const struct node *node)
{
    return node->construct == ASSIGNMENT || node->construct == INCREMENT;
}

static inline const char *token_at(const struct program *program, size_t position)
{
    return tokens_text(program->tokens, position);
}

static inline const char *name_of(const struct program *program, const struct node *node)
{
    return token_at(program, node->name);
}

static inline bool span_holds(struct span span, size_t position)
{
    return position >= span.first && position < span.end;
}

/* Each of the first three may be NULL. */
struct loop {
    struct node *start;
    struct node *test;
    struct node *step;
    struct node *body;
};

struct loop loop_parts(const struct program *program, const struct node *loop);
/* The loop, switch or function that a break, continue or return leaves. */
const struct node *jump_target(const struct node *jump);
/* Whether a statement has a break, continue or return that leaves it. */
bool may_jump_out(const struct node *statement);
/* These two may be NULL. */
struct node *body_of(const struct node *function);
struct node *initialiser_of(const struct node *variable);
bool has_arrow(const struct program *program, const struct node *member);
/* Whether an expression stands for an object in memory, rather than for a value. */
bool is_lvalue(const struct program *program, const struct node *node);

/* Fails the arena with the reason, and the line of the token at `position`. */
PRINTF_LIKE(3)
_Noreturn void decline(const struct program *program, size_t position, const char *format, ...);
