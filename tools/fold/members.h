/*
 * Writes a declaration again as a member of a struct, with its own tokens. In an array of such
 * structs each item has an object with the type, the attributes and the alignment of the original.
 */
#pragma once

#include "fold/print.h"

/*
 * Prints the member, without a semicolon, for a variable, a parameter or a function's result. It
 * can be assigned to, and a parameter that is written as an array becomes a pointer.
 */
void print_member(struct printer *printer, const struct node *declaration, const char *name);
