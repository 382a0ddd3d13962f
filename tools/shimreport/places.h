/* Frames and places, as a reader wants them. The strings belong to the pool. */
#pragma once

#include "shimreport/model.h"

/* "main (app.c:42)" */
const char *format_frame(struct pool *pool, const struct frame *frame);
/* "app.c:42". Without a line, "filter (libfoo.so)" or "libfoo.so+0x1a2b". */
const char *format_spot(struct pool *pool, const struct frame *frame);
/* The spot of the lead frame, with more where that would say too little. */
const char *format_place(struct pool *pool, const struct stack *stack);
/* "app.c:42", or the module and the address, which no other call has. */
const char *format_position(struct pool *pool, const struct frame *frame);
