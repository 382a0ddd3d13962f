/* The kernels that each executable graph launches, and what is known of stream captures. */
#pragma once

#include "cuda/driver/call.h"

/* Until this is called, no stream is being captured, and there is no need to ask. */
void graphs_expect_captures(void);
bool graphs_may_be_capturing(void);

/* Asks the library for the kernels of `graph`, and keeps them as those of `executable`. */
void graph_read(struct cuda_call *call, const void *executable, void *graph);
void graph_forget(const void *executable);

typedef void graph_visitor(void *context, const void *function, uint64_t nodes);
/* Visits each distinct kernel, under a lock. False if none is known. */
bool graph_visit(const void *executable, graph_visitor *visit, void *context);
