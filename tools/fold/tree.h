/* A program as clang parsed it, in a form that can be annotated. */
#pragma once

#include "common/pool.h"

#include <clang-c/Index.h>
#include <stdbool.h>

struct node {
    CXCursor cursor;
    enum CXCursorKind kind;
    const char *name; /* of what it declares, refers to or calls; or "" */
    size_t start;     /* offsets in the source. A statement takes in its semicolon */
    size_t end;
    struct node *parent;
    GPtrArray *children;
    struct node *target; /* the variable that it refers to, or the definition that it calls */

    /* What study() finds. */
    bool has_barrier; /* in it, or in what it calls */
    bool needs_item;  /* it reads an id that folding changes */
    bool has_return;
    bool is_reached; /* for a function */
    bool is_written; /* for a variable: it is used other than by reading its value */
    bool is_exposed; /* for a variable: its address may be taken */
    size_t last_use;
    unsigned volatile_steps; /* statements that touch volatile memory, with those in a loop twice */

    /* What folding decides. */
    unsigned number;         /* names a construct's states, and a variable's array */
    const char *replacement; /* what a variable or a hoisted call has become */
};

struct program {
    struct pool *pool;
    const char *source;
    GPtrArray *functions; /* definitions and prototypes */
    unsigned numbers;
};

/* `standard` is such as "-cl-std=CL1.2". */
void program_parse(struct program *program, const char *standard);
/* NULL if there is none. */
struct node *program_definition(const struct program *program, const char *name);

static inline struct node *child(const struct node *node, size_t position)
{
    return position < node->children->len ? node->children->pdata[position] : NULL;
}

static inline struct node *last_child(const struct node *node)
{
    return child(node, (size_t)node->children->len - 1);
}

static inline bool is_loop(const struct node *node)
{
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt ||
           node->kind == CXCursor_DoStmt;
}

const char *text_between(const struct program *program, size_t start, size_t end);
const char *keep_string(const struct program *program, CXString string);
/* Prints "declined: ...", with the line of `node` if there is one, and exits. */
G_GNUC_PRINTF(2, 3) G_NORETURN void decline(const struct node *node, const char *format, ...);
