/* Making graphs and their executables. */
#include "cuda/state/graphs.h"
#include "cuda/api/handlers.h"
#include "cuda/state/objects.h"

#include <stdatomic.h>

/* Graphs that a capture is adding to. Its end returns the same graph, which is not new. */
static void *_Atomic lent[64];

static bool replace_lent(void *old, void *new)
{
    for (size_t i = 0; i < COUNT_OF(lent); i++) {
        void *expected = old;
        if (atomic_compare_exchange_strong(&lent[i], &expected, new))
            return true;
    }
    return false;
}

int cuda_capture_into(struct cuda_call *call, void *graph)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && !call->base.is_inner) {
        replace_lent(graph, NULL); /* left by a capture that ended without giving it back */
        replace_lent(NULL, graph);
    }
    return status;
}

int cuda_end_capture(struct cuda_call *call, void **graph)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && graph && !call->base.is_inner && !replace_lent(*graph, NULL))
        cuda_track_lasting(call, *graph);
    return status;
}

/* A graph that is moved into another is destroyed with that one. A runtime's call ends here too. */
int cuda_add_node(struct cuda_call *call, const struct child_node *asked)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && asked->type == NODE_GRAPH && asked->ownership == CHILD_IS_MOVED)
        cuda_untrack(call, asked->graph);
    return status;
}

int cuda_instantiate(struct cuda_call *call, void **executable, void *graph)
{
    int status = cuda_create(call, executable);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        graph_read(call, *executable, graph);
    return status;
}

int cuda_update_executable(struct cuda_call *call, void *executable, void *graph)
{
    int status = cuda_proceed(call);
    if (status == GPU_SUCCESS && !call->base.is_inner)
        graph_read(call, executable, graph);
    return status;
}

int cuda_destroy_executable(struct cuda_call *call, void *executable)
{
    graph_forget(executable);
    return cuda_destroy(call, executable);
}
