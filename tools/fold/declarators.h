/* Finds the parts of a declaration among its tokens: specifiers, declarator and initialiser. */
#pragma once

#include "fold/syntax.h"

/* These are about a function, not about its result. */
#define FUNCTION_SPECIFIERS " static inline __inline __inline__ __attribute__ "

/* The position after the attribute or bracketed group at `at`, or else after that one token. */
size_t after_group(const struct program *program, size_t at);
/* The position after any attributes that start at `at`. */
size_t after_attributes(const struct program *program, size_t at);

/* The declarator, with any initialiser, whose name is or would be at `name`. */
struct span declarator_round(const struct program *program, size_t name);
/* Those of a variable, a parameter or a function. */
struct span specifiers_of(const struct program *program, const struct node *declaration);
/* The position after the last star ahead of the name, or else the start of the specifiers. The
 * qualifiers from there to the name are those of the object itself. */
size_t own_qualifiers_of(const struct program *program, const struct node *declaration);
/* The position of the "=", or the end of a declarator that has none. */
size_t declarator_end(const struct node *declaration);
/* The position of a function's body, or of a prototype's semicolon. */
size_t signature_end(const struct node *function);
