/*
 * How a function with a barrier is called. It runs all the turns itself, so it takes the items'
 * states and an array of frames. A frame holds one item's arguments, and its result.
 */
#pragma once

#include "fold/print.h"

const char *frame_member_for(const struct program *program, const struct node *parameter);

/* Prints the struct of the frame, from one of the function's declarations. */
void print_frame(struct printer *printer, const struct node *function);
/* Prints what replaces a declaration, up to its body or its semicolon. */
void print_folded_signature(struct printer *printer, const struct node *function);
