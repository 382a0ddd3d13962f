#include "cuda/state/graphs.h"

#include "base/hash_table.h"
#include "cuda/state/kernels.h"
#include "runtime/locks.h"

#include <stdlib.h>

enum {
    DEEPEST_CHILD = 8
};

struct graph_kernel {
    const void *function;
    uint64_t nodes;
    UT_hash_handle hh;
};

struct executable {
    const void *handle;
    struct graph_kernel *kernels;
    UT_hash_handle hh;
};

static struct executable *executables;
static _Atomic bool may_be_capturing;

void graphs_expect_captures(void)
{
    may_be_capturing = true;
}

bool graphs_may_be_capturing(void)
{
    return may_be_capturing;
}

/* The CUDA runtime's graphs are the driver's own. */
#define ASK(call, name, ...)                                       \
    ((call)->api == API_HIP ? ASK_RUNTIME(call, name, __VA_ARGS__) \
                            : DRIVER(call, cu##name, __VA_ARGS__))

static const void *function_of(struct cuda_call *call, void *node)
{
    struct kernel_node cudas = {0};
    struct hip_kernel_node hips = {0};
    if (call->api == API_HIP)
        (void)ASK_RUNTIME(call, GraphKernelNodeGetParams, node, &hips);
    else
        DRIVER(call, cuGraphKernelNodeGetParams, node, &cudas);
    return call->api == API_HIP ? hips.function : cudas.function;
}

static void add_kernel(struct cuda_call *call, struct graph_kernel **kernels, const void *function)
{
    struct graph_kernel *kernel = TABLE_FIND(*kernels, function, function);
    if (kernel) {
        kernel->nodes++;
    } else if ((kernel = malloc(sizeof *kernel))) {
        *kernel = (struct graph_kernel){function, .nodes = 1};
        if (!TABLE_ADD(*kernels, function, kernel))
            free(kernel);
        if (function && !cuda_kernel_find(function))
            cuda_kernel_ask_name(call, function);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): down to DEEPEST_CHILD */
static void add_nodes(struct cuda_call *call, struct graph_kernel **kernels, void *graph, int depth)
{
    size_t count = 0;
    if (depth > DEEPEST_CHILD || ASK(call, GraphGetNodes, graph, NULL, &count) != GPU_SUCCESS ||
        count == 0)
        return;
    void **nodes = calloc(count, sizeof *nodes);
    if (!nodes || ASK(call, GraphGetNodes, graph, nodes, &count) != GPU_SUCCESS)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        int type = -1;
        void *child = NULL;
        (void)ASK(call, GraphNodeGetType, nodes[i], &type);
        if (type == NODE_KERNEL)
            add_kernel(call, kernels, function_of(call, nodes[i]));
        else if (type == NODE_GRAPH &&
                 DRIVER(call, cuGraphChildGraphNodeGetGraph, nodes[i], &child) == GPU_SUCCESS)
            add_nodes(call, kernels, child, depth + 1);
    }
    free(nodes);
}

static void free_executable(struct executable *executable)
{
    TABLE_FOR_EACH (executable->kernels, kernel) {
        TABLE_REMOVE(executable->kernels, kernel);
        free(kernel);
    }
    free(executable);
}

static void forget(const void *handle)
{
    struct executable *executable = TABLE_FIND(executables, handle, handle);
    if (executable) {
        TABLE_REMOVE(executables, executable);
        free_executable(executable);
    }
}

void graph_read(struct cuda_call *call, const void *executable, void *graph)
{
    struct executable *read = calloc(1, sizeof *read);
    if (read) {
        read->handle = executable;
        add_nodes(call, &read->kernels, graph, 0);
    }
    SCOPED_LOCK(LOCK_CUDA_GRAPHS);
    forget(executable);
    if (read && !TABLE_ADD(executables, handle, read))
        free_executable(read);
}

void graph_forget(const void *executable)
{
    SCOPED_LOCK(LOCK_CUDA_GRAPHS);
    forget(executable);
}

bool graph_visit(const void *executable, graph_visitor *visit, void *context)
{
    SCOPED_LOCK(LOCK_CUDA_GRAPHS);
    const struct executable *known = TABLE_FIND(executables, handle, executable);
    if (!known)
        return false;
    TABLE_FOR_EACH (known->kernels, kernel)
        visit(context, kernel->function, kernel->nodes);
    return known->kernels != NULL;
}
