/* What each executable graph launches and copies, and what is known of stream captures. */
#pragma once

#include "cuda/driver/call.h"

/* Until this is called, no stream is being captured, and there is no need to ask. */
void graphs_expect_captures(void);
/* What a stream is given during a capture runs only when its graph does. */
bool graph_is_capturing(const struct cuda_call *call, void *stream);

/*
 * Asks the library for the nodes of `graph`, and keeps them as those of `executable`. The call is
 * recorded as one that the shim does not follow if the graph keeps memory or has conditions.
 */
void graph_read(struct cuda_call *call, const void *executable, void *graph);
void graph_forget(const void *executable);

typedef void graph_visitor(void *context, const void *function, uint64_t nodes);
struct graph_work {
    bool has_kernels;
    uint64_t bytes_to_device, bytes_to_host;
};
/* Visits each distinct kernel, under a lock. An unknown executable has no work. */
struct graph_work graph_visit(const void *executable, graph_visitor *visit, void *context);
