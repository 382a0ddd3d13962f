#include "cuda/state/graphs.h"

#include "base/hash_table.h"
#include "cuda/driver/directions.h"
#include "cuda/state/kernels.h"
#include "record/unfollowed.h"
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
    struct graph_work work;
    int kept_allocations;
    bool has_hidden_nodes;
    UT_hash_handle hh;
};

static struct executable *executables;
static _Atomic bool may_be_capturing;

void graphs_expect_captures(void)
{
    may_be_capturing = true;
}

bool graph_is_capturing(const struct cuda_call *call, void *stream)
{
    return may_be_capturing && cuda_is_capturing(call, stream);
}

static const void *function_of(struct cuda_call *call, void *node)
{
    struct kernel_node cudas = {0};
    struct hip_kernel_node hips = {0};
    if (call->api == API_HIP) {
        (void)ASK_RUNTIME(call, GraphKernelNodeGetParams, node, &hips);
        return hips.function;
    }
    if (DRIVER(call, cuGraphKernelNodeGetParams_v2, node, &cudas) == GPU_NOT_SUPPORTED)
        (void)ASK(call, GraphKernelNodeGetParams, node, &cudas);
    return cudas.function ? cudas.function : cudas.kernel;
}

/* In CUDA's numbers, or -1. */
static int type_of(struct cuda_call *call, void *node)
{
    int type = -1;
    int version = FIRST_HIP_WITH_CUDAS_NODES;
    if (ASK(call, GraphNodeGetType, node, &type) != GPU_SUCCESS || call->api != API_HIP)
        return type;
    (void)ASK_RUNTIME(call, RuntimeGetVersion, &version);
    /* Older releases count from 1, and agree no further than this. */
    if (version < FIRST_HIP_WITH_CUDAS_NODES)
        return type - 1 <= NODE_GRAPH ? type - 1 : -1;
    return type == NODE_CONDITIONAL ? -1 : type;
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

/* Only CUDA's, since HIP does not describe a copy of one row. */
static void add_copy(struct cuda_call *call, struct graph_work *work, void *node)
{
    struct copy3d copy;
    if (DRIVER(call, cuGraphMemcpyNodeGetParams, node, &copy) != GPU_SUCCESS)
        return;
    uint64_t bytes =
        (uint64_t)copy.extent.width * MAX(copy.extent.height, 1) * MAX(copy.extent.depth, 1);
    int direction = copy_direction_3d(call, &copy);
    work->bytes_to_device += direction == COPY_TO_DEVICE ? bytes : 0;
    work->bytes_to_host += direction == COPY_TO_HOST ? bytes : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): down to DEEPEST_CHILD */
static void add_nodes(struct cuda_call *call, struct executable *read, void *graph, int depth)
{
    size_t count = 0;
    read->has_hidden_nodes |= depth > DEEPEST_CHILD;
    if (depth > DEEPEST_CHILD || ASK(call, GraphGetNodes, graph, NULL, &count) != GPU_SUCCESS ||
        count == 0)
        return;
    void **nodes = calloc(count, sizeof *nodes);
    if (!nodes || ASK(call, GraphGetNodes, graph, nodes, &count) != GPU_SUCCESS)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        int type = type_of(call, nodes[i]);
        void *child = NULL;
        if (type == NODE_KERNEL)
            add_kernel(call, &read->kernels, function_of(call, nodes[i]));
        else if (type == NODE_COPY)
            add_copy(call, &read->work, nodes[i]);
        else if (type == NODE_GRAPH &&
                 ASK(call, GraphChildGraphNodeGetGraph, nodes[i], &child) == GPU_SUCCESS)
            add_nodes(call, read, child, depth + 1);
        else if (type == NODE_ALLOCATION || type == NODE_FREE)
            read->kept_allocations += type == NODE_ALLOCATION ? 1 : -1;
        else if (type == NODE_CONDITIONAL)
            read->has_hidden_nodes = true;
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
        add_nodes(call, read, graph, 0);
        read->work.has_kernels = read->kernels != NULL;
        if (read->kept_allocations != 0 || read->has_hidden_nodes)
            unfollowed_record(&call->base.origin);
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

struct graph_work graph_visit(const void *executable, graph_visitor *visit, void *context)
{
    SCOPED_LOCK(LOCK_CUDA_GRAPHS);
    const struct executable *known = TABLE_FIND(executables, handle, executable);
    if (!known)
        return (struct graph_work){0};
    TABLE_FOR_EACH (known->kernels, kernel)
        visit(context, kernel->function, kernel->nodes);
    return known->work;
}
